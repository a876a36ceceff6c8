#pragma once

#include "machine/connection.hpp"

namespace galley::sandbox {

/// Runs one command in a machine that is ready, and returns once all that it started is gone. Each
/// connection to `wire::agent_socket` gets a socket from `open_agent`, if that is set.
Outcome run_in_machine(const std::shared_ptr<MachineConnection>& connection, const Command& command,
                       wire::Request request, const MachineConnection::Acceptor& open_agent,
                       const OutputSink& output, const std::stop_token& stop);

}  // namespace galley::sandbox
