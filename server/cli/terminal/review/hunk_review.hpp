#pragma once

#include "cli/terminal/terminal.hpp"
#include "review/review.hpp"

namespace galley::cli {

/// Asks about each hunk, then lands all the answers at once. Nothing lands if `stop` comes first.
std::vector<changes::Outcome> review_hunk_by_hunk(Terminal& terminal, review::Review& review,
                                                  std::vector<changes::Change> waiting,
                                                  const std::stop_token& stop,
                                                  bool must_pass_checks = false);

}  // namespace galley::cli
