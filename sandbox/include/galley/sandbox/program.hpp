#pragma once

#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {

/// As `run_outside`, but its whole process group is killed if this process dies, however that
/// happens. Launchers such as `npx` run the real program as a child.
Outcome run_tethered(const Command& command, const Environment& environment,
                     const OutputSink& output, const std::stop_token& stop);

}  // namespace galley::sandbox
