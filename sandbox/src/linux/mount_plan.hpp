#pragma once

#include "confinement/launch_context.hpp"
#include "linux/bubblewrap.hpp"

namespace galley::sandbox {

/// Plans bubblewrap's mounts on the paths that exist now. Mounting on others would create them.
MountPlan plan_mounts(const LaunchContext& context, const Command& command);
/// Plans only the mounts inside the workspace, for a command that runs without bubblewrap.
MountPlan plan_layer_mounts(const LaunchContext& context, const Command& command);

}  // namespace galley::sandbox
