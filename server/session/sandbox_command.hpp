#pragma once

#include "agent/turn_driver.hpp"
#include "session/saved_session.hpp"

namespace galley::session {

/// What `Session::run_command` does. Throws if the policy refuses, or the changes cannot land.
int run_sandbox_command(const agent::AgentContext& context, SavedSession& saved,
                        const std::vector<std::string>& words, const agent::Turn& turn);

}  // namespace galley::session
