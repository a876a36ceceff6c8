// libFuzzer's way in. GALLEY_FUZZ_TARGET names the target, and GALLEY_FUZZ_CORPUS a folder for its
// seeds.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "target.hpp"

namespace {

galley::fuzz::Target chosen_target() {
  const char* name = std::getenv("GALLEY_FUZZ_TARGET");
  for (const galley::fuzz::Target& target : galley::fuzz::all_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  throw galley::Error("GALLEY_FUZZ_TARGET names no target.");
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* corpus = std::getenv("GALLEY_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  size_t number = 0;
  for (const std::string& seed : chosen_target().seeds) {
    std::ofstream(fmt::format("{}/seed-{}", corpus, ++number)) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  static const auto check = chosen_target().check;
  check({reinterpret_cast<const char*>(data), size});
  return 0;
}
