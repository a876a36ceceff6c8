#pragma once

#include <stop_token>
#include <string>

#include "agent/context.hpp"
#include "frontend/frontend.hpp"

/// What language servers add to a turn, of Galley's own agent or of a guest.
namespace galley::agent {

/// Returns the workspace's servers, once they know what the session allows now.
lsp::Servers& language_servers(const AgentContext& context);
/// Checks the draft as it is, and waits for that as long as the settings allow.
void wait_for_language_servers(const AgentContext& context, const std::stop_token& stop);
/// Lists the new errors that this agent has not heard of. It is empty if there are none.
std::string take_new_errors(const AgentContext& context);
/// Tells the user of new errors in files without changes, which no diff would show.
void show_errors_outside_changes(const AgentContext& context, frontend::Frontend& frontend);

}  // namespace galley::agent
