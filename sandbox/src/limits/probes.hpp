#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "galley/sandbox/tree.hpp"

/// Measures the machine and running commands. `linux/` and `macos/` each implement these functions.
/// A process can end at any moment, so one that cannot be read counts as using nothing.
namespace galley::sandbox::probes {

inline constexpr std::uint64_t bytes_per_mib = std::uint64_t{1} << 20;

/// The most that this process and its children can have, by the machine and by their container.
std::uint64_t memory_capacity();
std::uint64_t process_capacity();

struct MachineMemory {
  std::uint64_t total = 0;
  /// Free swap counts. The value is unset if the system does not tell.
  std::optional<std::uint64_t> available;
  /// All programs together hold this much as shared memory and as files in memory.
  std::uint64_t shared = 0;
};
MachineMemory machine_memory();
/// How many processes the kernel has killed for lack of memory since the machine started.
std::uint64_t out_of_memory_kills();
/// Makes the kernel kill this process and its children before any other when memory runs out. It
/// runs between fork and exec.
void volunteer_for_out_of_memory_kill();
/// How many threads on the whole machine want a processor.
std::uint64_t runnable_threads();

struct Process {
  int pid = 0;
  int parent = 0;
  std::uint64_t threads = 1;
  /// These two count a page in full for each process that maps it.
  std::uint64_t private_bytes = 0;
  std::uint64_t shared_bytes = 0;
  std::uint64_t context_switches = 0;
  bool is_runnable = false;
};

/// `waiting` further processes have been found already, and are yet to be visited.
using ProcessVisitor = std::function<bool(const Process&, size_t waiting)>;

/// Visits the processes of the command that was started as `root`, parents first, for as long as
/// `visit` returns true.
void visit_processes(int root, const ProcessVisitor& visit);
/// Counts each page only by the process's share of it, which takes much longer.
Process with_proportional_memory(Process process);
/// The size of the files in memory that a command holds, which was started at `started`.
std::uint64_t files_in_memory(const std::vector<Process>& processes, Time started);

/// A regular file that a process has open.
struct OpenFile {
  dev_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t space = 0;
  bool is_written = false;
  bool is_deleted = false;
  bool is_in_memory = false;
};
/// Lists each file once.
std::vector<OpenFile> open_files(const std::vector<Process>& processes);
/// What the processes, and the children that they have waited for, have written to any disk.
std::uint64_t bytes_written(const std::vector<Process>& processes);
/// Frees the space that a file has reserved but not written. Its content stays the same.
void release_unwritten_space(const Fd& file);

/// The folder of a cgroup in which this process may limit memory and processes, or "".
const std::string& delegated_cgroup();

}  // namespace galley::sandbox::probes
