#pragma once

#include <utility>
#include <vector>

/// What a command's process 1 does, both in a machine and under bubblewrap.
namespace galley::sandbox::executor {

/// Like `fork`, but the child is process 1 in PID, mount and IPC namespaces of its own.
int fork_into_namespaces();

/// Copies each pair's first descriptor to the second number, which is at most `terminal_stops_fd`.
void place_descriptors(std::vector<std::pair<int, int>> places);

/// Reaps processes until `command` has ended, and returns its status as a shell reports it.
int wait_for(int command);

bool has_processes_left();

}  // namespace galley::sandbox::executor
