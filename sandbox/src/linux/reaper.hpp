#pragma once

namespace galley::sandbox {

/// Does the job of a PID namespace where there is none. It runs between fork and exec, forks again
/// and returns in the child. The parent stays, adopts every orphan, and kills them all when the
/// child has exited or on SIGTERM. It then writes a byte to `report` if there were any, and exits
/// as the child did. False leaves `errno` set.
bool fork_under_reaper(int report);

}  // namespace galley::sandbox
