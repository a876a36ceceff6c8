#pragma once

#include <cstdint>
#include <string>

namespace galley::sandbox {

/// Three quarters of the memory of this machine, or of its container.
std::uint64_t default_memory_limit();
/// 512 a processor and at least 4,096, but at most half of what the system allows.
std::uint64_t default_process_limit();
/// Two fifths of the space that Galley's state had free at the first call, and at least 1 GiB. A
/// review keeps a copy of what commands wrote, which has to fit too.
std::uint64_t default_disk_limit();

/// Resource limits. Zero means no limit. All but the first count a sandbox's commands together.
struct Limits {
  /// This limit applies to each process separately.
  std::uint64_t cpu_seconds = 0;
  /// Swapped memory counts, and so do files in `/dev/shm` and in other file systems in memory.
  std::uint64_t memory_bytes = default_memory_limit();
  /// Each thread counts as a process.
  std::uint64_t processes = default_process_limit();
  /// This limits the files that commands have written in the draft, the temp folder and the caches.
  std::uint64_t disk_bytes = default_disk_limit();
  /// Only a container or a VM can be limited to a number of processors.
  std::uint64_t cpus = 0;
};

/// What a sandbox's commands use together, counted as for `Limits`.
struct Usage {
  std::uint64_t memory_bytes = 0;
  std::uint64_t processes = 0;
  std::uint64_t disk_bytes = 0;
};

/// Whether this process has a delegated cgroup, in which the kernel backs the limits up. If so, the
/// first call, or the first `Sandbox`, moves this process to a child of that cgroup.
bool has_delegated_cgroup();

enum class Resource : std::uint8_t { memory, processes, disk };

/// Says which limit a command has run into.
struct Overrun {
  Resource resource = Resource::memory;
  std::uint64_t limit = 0;
  /// The machine was about to run out, although commands were within their limit.
  bool is_machine_short = false;
  /// This much of the memory or the processes belonged to other commands.
  std::uint64_t used_by_others = 0;

  /// Names the limit and the setting that raises it, in sentences for a user or a model.
  std::string describe() const;
};

}  // namespace galley::sandbox
