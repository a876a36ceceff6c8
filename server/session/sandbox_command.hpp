#pragma once

#include "agent/turn_driver.hpp"
#include "session/stored/saved_session.hpp"

namespace galley::session {

/// Applies the rules to a command that the user has typed, and returns the access that it gets.
sandbox::Access authorize_command(const agent::AgentContext& context, const std::string& line,
                                  const agent::Turn& turn);
void report_dropped_git_data(const agent::AgentContext& context,
                             const std::vector<sandbox::Place>& dropped, const agent::Turn& turn);

/// What `Session::run_command` does. Throws if the policy refuses, or the changes cannot land.
int run_sandbox_command(const agent::AgentContext& context, SavedSession& saved,
                        const std::vector<std::string>& words, const agent::Turn& turn);

}  // namespace galley::session
