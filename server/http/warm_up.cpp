#include "http/warm_up.hpp"

#include "galley/sandbox/error.hpp"
#include "http/client.hpp"

namespace galley::http {

std::jthread warm_up() {
  return std::jthread([] {
    try {
      // Any call loads it. A client would also start TLS, which takes only 1 ms but holds 2 MiB.
      host_of("");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first request reports it.
    }
  });
}

}  // namespace galley::http
