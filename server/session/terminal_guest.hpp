#pragma once

#include "agent/turn_driver.hpp"
#include "guest/terminal/terminal_run.hpp"
#include "session/stored/saved_session.hpp"

namespace galley::session {

/// What `Session::run_guest` does. Throws if the guest cannot be found, or the policy refuses it.
int run_terminal_guest(const agent::AgentContext& context, SavedSession& saved,
                       const guest::TerminalRequest& request, const agent::Turn& turn);

}  // namespace galley::session
