#pragma once

#include "launch.hpp"
#include "linux/bubblewrap.hpp"

namespace galley::sandbox {

/// Looks at what exists right now, since only that can be mounted on without leaving a placeholder.
Confinement survey(const Setting& setting, const Command& command);
/// Only the mounts in the workspace, for a command without bubblewrap.
Confinement survey_layers(const Setting& setting, const Command& command);

}  // namespace galley::sandbox
