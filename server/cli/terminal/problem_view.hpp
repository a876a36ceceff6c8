#pragma once

#include "cli/terminal/terminal.hpp"
#include "review/review.hpp"

/// Draws the errors that language servers have found in a change.
namespace galley::cli {

/// Shows, under a change's heading, how many new errors it has, and those that lie in none of its
/// hunks.
void show_problem_summary(Terminal& terminal, const review::Review& review,
                          const changes::Change& change);
/// Shows the errors in the proposed lines of a hunk that has just been drawn.
void show_hunk_problems(Terminal& terminal, const review::Review& review,
                        const changes::Change& change, const changes::Hunk& hunk);

}  // namespace galley::cli
