#pragma once

#include <string>
#include <vector>

#include "agent/turn_driver.hpp"
#include "cli/commands/commands.hpp"
#include "cli/terminal/terminal.hpp"
#include "session/attempts/attempt_store.hpp"

/// `galley attempts`, and the end of `galley run --attempts`.
namespace galley::cli {

void print_json_attempts(const std::vector<session::Attempt>& contest);
/// Shows the comparison. If somebody is there, it then lets them pick an attempt and review it.
void conclude_contest(const std::vector<session::Attempt>& contest, const RunOptions& options,
                      Terminal& terminal, const agent::Turn& turn);

}  // namespace galley::cli
