#pragma once

#include <chrono>
#include <map>

#include "agent/loop.hpp"

namespace galley::agent {

/// What to do about a call that the model has made before. Both are empty if nothing.
struct RepeatVerdict {
  /// For the model, to be added to the result.
  std::string warning;
  /// For the user: why the turn ends.
  std::string reason_to_stop;
};

/// Notices a model that gets nowhere: one call that keeps failing, and one call or a short cycle of
/// calls that keeps giving the same results.
class Repeats {
 public:
  /// `length` is how long the call took.
  RepeatVerdict add(const model::ToolCall& call, const CallResult& result,
                    std::chrono::steady_clock::duration length);

 private:
  struct Step {
    /// The hash of the call and its result.
    size_t hash = 0;
    bool is_polling = false;
  };

  RepeatVerdict count_failure(const model::ToolCall& call);
  RepeatVerdict find_cycle(const std::string& tool) const;
  size_t rounds_of(size_t length) const;

  /// How often each call has failed since anything last succeeded.
  std::map<std::string, size_t> failures_;
  std::vector<Step> steps_;
};

}  // namespace galley::agent
