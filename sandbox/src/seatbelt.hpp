#pragma once

#include "rights.hpp"

/// The sandbox of macOS. Nothing here is particular to that system, so any can test it.
namespace galley::sandbox {

/// With `ports`, a command may connect to those of this machine's loopback and nothing else. Unset,
/// the network is open.
std::string seatbelt_profile(const Rights& rights, const std::optional<std::vector<Port>>& ports);

/// Runs a command in the mirror's own folder, through `sandbox_exec` if it is to be confined.
Outcome launch_with_seatbelt(const std::string& sandbox_exec, const Setting& setting,
                             const Command& command, const OutputSink& output,
                             const std::stop_token& stop);

}  // namespace galley::sandbox
