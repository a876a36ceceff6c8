#pragma once

#include "linux/mount_plan.hpp"
#include "process.hpp"

/// What starting a command under bubblewrap and under the reaper have in common.
namespace galley::sandbox {

inline constexpr const char* installing_filters = "install the system-call filter";

/// Enters the draft's namespaces and applies `limits`. It runs between fork and exec.
bool join_session(const LaunchContext& context, const Limits& limits, SetupStep& step);

/// Tells the sandbox of a command's first process, and of the paths that its mounts keep open.
void report_start(const LaunchContext& context, const MountPlan& plan, int pid);

}  // namespace galley::sandbox
