#include "agent/repeats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace galley::agent {
namespace {

struct RepeatLimits {
  size_t warning;
  size_t cut_off;
};

constexpr RepeatLimits failure_limits = {3, 5};
constexpr RepeatLimits cycle_limits = {5, 8};
/// A build can be silent for long. With waits of 40 s, a turn's hour is over first.
constexpr RepeatLimits polling_limits = {10, 100};
constexpr size_t longest_cycle = 6;
/// A call that takes this long is waiting for something, as `sleep 30; gh run view` is.
constexpr auto waiting_length = std::chrono::seconds(5);

size_t hash_of_step(const model::ToolCall& call, const CallResult& result) {
  std::string all = fmt::format("{}\n{}\n{}", call.name, call.arguments, result.text);
  for (const model::Image& image : result.images) {
    all += image.base64;
  }
  return std::hash<std::string>()(all);
}

}  // namespace

RepeatVerdict Repeats::add(const model::ToolCall& call, const CallResult& result,
                           std::chrono::steady_clock::duration length) {
  const bool is_polling = result.is_polling || length >= waiting_length;
  steps_.push_back({hash_of_step(call, result), is_polling});
  if (!result.failed) {
    failures_.clear();
  } else if (!is_polling) {
    if (RepeatVerdict verdict = count_failure(call); !verdict.warning.empty()) return verdict;
  }
  return find_cycle(call.name);
}

RepeatVerdict Repeats::count_failure(const model::ToolCall& call) {
  const size_t count = ++failures_[call.name + call.arguments];
  RepeatVerdict verdict;
  if (count >= failure_limits.warning)
    verdict.warning = fmt::format("This call has now failed {} times. Do something else.", count);
  if (count >= failure_limits.cut_off) {
    verdict.reason_to_stop =
        fmt::format("the model repeated one failing {} call {} times.", call.name, count);
  }
  return verdict;
}

/// Counts how often the last `length` steps have come in a row.
size_t Repeats::rounds_of(size_t length) const {
  size_t start = steps_.size() - length;
  while (start > 0 && steps_[start - 1].hash == steps_[start - 1 + length].hash) {
    --start;
  }
  return (steps_.size() - start) / length;
}

RepeatVerdict Repeats::find_cycle(const std::string& tool) const {
  for (size_t length = 1; length <= std::min(longest_cycle, steps_.size()); ++length) {
    const bool is_polling = std::ranges::any_of(std::span(steps_).last(length), &Step::is_polling);
    const RepeatLimits limits = is_polling ? polling_limits : cycle_limits;
    const size_t rounds = rounds_of(length);
    if (rounds < limits.warning) continue;
    const std::string calls =
        length == 1 ? fmt::format("one {} call", tool) : fmt::format("a cycle of {} calls", length);
    const std::string fact =
        fmt::format("repeated {} {} times, with the same result.", calls, rounds);
    return {.warning = fmt::format(
                "You have {} {}", fact,
                is_polling ? "Wait longer each time, or stop waiting." : "Do something else."),
            .reason_to_stop = rounds < limits.cut_off ? "" : "the model " + fact};
  }
  return {};
}

}  // namespace galley::agent
