#include "greeting.hpp"

const char* greeting() {
  return "Goodbye, Ada";
}
