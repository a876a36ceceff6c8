#pragma once

#include <string>
#include <vector>

#include "galley/sandbox/limits.hpp"
#include "limits/probes.hpp"

namespace galley::sandbox {

/// The kernel allows this many times the limit on processes, so that the watchdog sees the excess
/// and stops the command at fault before another command's `fork` fails.
inline constexpr std::uint64_t process_ceiling_factor = 2;

/// Names a cgroup v2 that is made on first use, and removes it. The watchdog does not depend on it,
/// so every failure is ignored.
class Cgroup {
 public:
  /// Picks a new name below `parent`. If that is empty, the object does nothing.
  explicit Cgroup(const std::string& parent);
  ~Cgroup();
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;

  const std::string& folder() const { return folder_; }
  /// Limits the cgroups below this one together, to somewhat more than the watchdog allows.
  void set_ceilings(const Limits& limits);
  /// Moves a command's processes in, until all are there and so pass it on to their children.
  /// Moving takes the kernel milliseconds, which is why a command does not start with it.
  void adopt(const std::vector<probes::Process>& processes);
  /// Whether the kernel has killed its processes for lack of memory. Any thread may call it.
  bool has_run_out_of_memory() const;

 private:
  const std::string folder_;
  std::pair<std::string, std::string> ceilings_;
  bool has_adopted_all_ = false;
};

/// Writes to one of a cgroup's files, and returns whether the kernel agreed.
bool write_cgroup_file(const std::string& folder, std::string_view name, std::string_view value);

}  // namespace galley::sandbox
