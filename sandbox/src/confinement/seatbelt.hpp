#pragma once

#include "confinement/rights.hpp"

/// Confines commands with macOS's Seatbelt. The code is portable, so that Linux can test it.
namespace galley::sandbox {

/// What only macOS itself can say.
struct SeatbeltHost {
  std::string sandbox_exec;
  /// These are the user's temp and cache folders in `/var/folders`.
  std::vector<std::string> darwin_folders;
};

/// Runs a command in the mirror's own folder, through `sandbox_exec` if it is to be confined.
Outcome launch_with_seatbelt(const SeatbeltHost& host, const LaunchContext& context,
                             const Command& command, const OutputSink& output,
                             const std::stop_token& stop);

}  // namespace galley::sandbox
