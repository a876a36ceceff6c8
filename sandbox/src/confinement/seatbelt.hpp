#pragma once

#include "confinement/rights.hpp"

/// Confines commands with macOS's Seatbelt. The code is portable, so that Linux can test it.
namespace galley::sandbox {

/// Returns a profile that allows only these loopback `ports`, or without them the whole network.
std::string seatbelt_profile(const Rights& rights, const std::optional<std::vector<Port>>& ports);

/// Runs a command in the mirror's own folder, through `sandbox_exec` if it is to be confined.
Outcome launch_with_seatbelt(const std::string& sandbox_exec, const LaunchContext& context,
                             const Command& command, const OutputSink& output,
                             const std::stop_token& stop);

}  // namespace galley::sandbox
