#pragma once

#include "agent/context.hpp"
#include "frontend/frontend.hpp"

/// Turning the configured SSH servers on and off for a session. Any thread may call these.
namespace galley::agent {

bool is_ssh_server_on(const Settings::Values& settings, const std::string& name);
/// Turns every server off. It stops no command, so it is for settings that none has used yet.
void forget_ssh_servers(Settings::Values& settings);
/// Returns the servers at which the agent's next command may log in.
std::vector<sandbox::SshServer> usable_ssh_servers(const AgentContext& context);

/// These three return what to tell the user, and throw what keeps a server from being used.
std::string turn_ssh_server_on(const AgentContext& context, const std::string& name);
/// Throws too if the server's name now leads to another account or address.
std::string restore_ssh_server(const AgentContext& context, const SessionApproval& approval);
/// Stops each command that has logged in there.
std::string turn_ssh_server_off(const AgentContext& context, const std::string& name);

/// Takes the session's servers from its running commands, and stops those that have logged in.
void close_ssh_servers(const AgentContext& context);
/// Does the same if the mode or a blocked category rules the servers out.
void close_unusable_ssh_servers(const AgentContext& context);

/// Tells the agent's model which servers it can use, if that has changed.
void tell_ssh_servers(const AgentContext& context);
/// Tells the user where commands have logged in since the last call.
void report_ssh_logins(const AgentContext& context, frontend::Frontend& frontend);

}  // namespace galley::agent
