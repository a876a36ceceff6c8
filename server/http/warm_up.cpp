#include "http/warm_up.hpp"

#include "galley/sandbox/error.hpp"
#include "http/client.hpp"

namespace galley::http {

std::jthread warm_up() {
  return std::jthread([] {
    try {
      const Client first;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first request reports it.
    }
  });
}

}  // namespace galley::http
