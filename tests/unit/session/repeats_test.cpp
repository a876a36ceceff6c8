#include "agent/repeats.hpp"

#include <chrono>

#include "support.hpp"

namespace {

/// Returns how often one call with one result is made before the turn is cut off.
size_t rounds_until_cut_off(std::chrono::seconds length, bool fails) {
  galley::agent::Repeats repeats;
  galley::model::ToolCall call;
  call.name = "shell_execute";
  const galley::agent::CallResult result{.text = "in progress", .failed = fails};
  size_t rounds = 1;
  while (rounds < 1000 && repeats.add(call, result, length).reason_to_stop.empty()) {
    ++rounds;
  }
  return rounds;
}

}  // namespace

TEST_CASE("a repeated call that takes long counts as waiting") {
  CHECK(rounds_until_cut_off(std::chrono::seconds(1), false) == 8);
  CHECK(rounds_until_cut_off(std::chrono::seconds(1), true) == 5);
  CHECK(rounds_until_cut_off(std::chrono::seconds(30), false) == 100);
  CHECK(rounds_until_cut_off(std::chrono::seconds(30), true) == 100);
}
