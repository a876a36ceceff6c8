#pragma once

#include "confinement/launch_context.hpp"

namespace galley::sandbox {

/// Runs a command below a launcher inside bubblewrap. It uses a launcher of an earlier command if
/// that shows the same as a new one would.
Outcome launch_in_bubblewrap(const LaunchContext& context, const Command& command,
                             const OutputSink& output, const std::stop_token& stop);

}  // namespace galley::sandbox
