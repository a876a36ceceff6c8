#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "config/guest.hpp"
#include "workspace/runtime.hpp"

namespace galley::guest {

/// What `galley guest` is to run.
struct TerminalRequest {
  /// A guest's name or, if `is_command`, any program. Its arguments follow.
  std::vector<std::string> words;
  bool is_command = false;
  /// A browser must be able to reach the port on which the guest waits for the end of a login.
  bool forwards_ports = false;
};

/// Returns the guest that a request names. A program that is no guest's becomes a guest of its own.
/// Throws for an unknown name.
config::Guest guest_for(const TerminalRequest& request, const config::Config& config);

/// Runs a command on this process's standard streams, with a pseudo-terminal in place of each that
/// is a terminal. With `forwards_ports`, this machine can reach each port on which it listens.
sandbox::Outcome run_on_terminal(workspace::Runtime& runtime, sandbox::Command command,
                                 bool forwards_ports, const std::stop_token& stop);

}  // namespace galley::guest
