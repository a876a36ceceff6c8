#pragma once

#include "galley/sandbox/command.hpp"
#include "machine/connection.hpp"

/// Turns a command of this computer into one for a machine.
namespace galley::sandbox {

/// Returns the few of the user's variables that mean something in another system.
Environment variables_for_machine(const Environment& user, const std::vector<std::string>& pass);

/// Returns where a machine's commands find a stand-in, relative to their home folder.
std::string place_in_machine_home(const StandIn& stand_in, const std::string& user_home);

/// Fills in all but the mounts and the streams.
wire::Request request_for(const Command& command, const Policy& policy);

/// Returns what connects to the command's SSH agent, or nothing if it has none.
MachineConnection::Acceptor ssh_agent_of(const Command& command, const Policy& policy);

}  // namespace galley::sandbox
