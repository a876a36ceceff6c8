#pragma once

#include "linux/mount_plan.hpp"
#include "process.hpp"

namespace galley::sandbox {

/// Makes the mounts that lie in a private home, which bubblewrap then binds as a whole. Bubblewrap
/// follows links on the way to a mount point, and commands can put links there.
///
/// A mount with no source is an empty folder that cannot be read.
///
/// It runs between fork and exec, in the draft's namespaces. False leaves `errno` set.
bool mount_in_private_home(const std::vector<Binding>& mounts, SetupStep& step);

}  // namespace galley::sandbox
