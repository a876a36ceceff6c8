#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "greeting.hpp"

#include <doctest.h>

TEST_CASE("greets") {
  CHECK(doctest::String(greeting()) == "Hello, Ada");
}
