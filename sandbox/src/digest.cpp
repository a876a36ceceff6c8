#include "galley/sandbox/digest.hpp"

#include <fmt/core.h>

#include <cstdint>

namespace galley::sandbox {

std::string stable_digest(std::string_view text) {
  std::uint64_t digest = 0xcbf29ce484222325U;
  for (const char character : text) {
    digest = (digest ^ static_cast<unsigned char>(character)) * 0x100000001b3U;
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace galley::sandbox
