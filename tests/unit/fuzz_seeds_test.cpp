#include "../fuzz/target.hpp"
#include "support.hpp"

TEST_CASE("each fuzz target's properties hold for its seeds") {
  for (const galley::fuzz::Target& target : galley::fuzz::all_targets()) {
    for (const std::string& seed : target.seeds) {
      CAPTURE(seed);
      CHECK_NOTHROW(target.check(seed));
    }
  }
}
