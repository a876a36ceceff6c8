#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "limits/cgroup.hpp"

namespace galley::sandbox {

/// How much of a resource a command uses, and how much of that it has had for a while.
struct Trend {
  std::uint64_t amount = 0;
  std::uint64_t settled = 0;

  std::uint64_t growth() const { return amount - std::min(amount, settled); }
};

/// What the watchdog knows of one command. Any thread may use it, except where a field says so.
class Watched {
 public:
  explicit Watched(const std::string& parent_cgroup) : cgroup(parent_cgroup) {}

  /// Lists the command's processes. If `most` is not zero, it stops once their threads are more,
  /// and adds those that it has found but not read to the last one's.
  std::vector<probes::Process> list_processes(std::uint64_t most = 0) const;
  /// Ends the command. Only the first reason counts.
  void stop_for(const Overrun& overrun);
  std::optional<Overrun> overrun() const;
  /// Kills each process group of the command at once, which no loop of `fork` can outrun.
  void kill_groups(const std::vector<probes::Process>& listed) const;

  const Time started = std::chrono::system_clock::now();
  const std::uint64_t earlier_out_of_memory_kills = probes::out_of_memory_kills();
  std::stop_source stop;
  /// This is zero before the command has started, and after it has ended.
  std::atomic<int> pid = 0;
  std::atomic<bool> has_ended = false;
  /// The command is in a container or a VM, so its processes cannot be listed here.
  std::atomic<bool> is_in_machine = false;
  /// The `activity_of` the command at the last sample, and at the one before.
  std::atomic<std::uint64_t> last_activity = 0;
  std::atomic<std::uint64_t> earlier_activity = 0;

  // Only the watchdog's thread changes these.
  Cgroup cgroup;
  std::vector<probes::Process> processes;
  Trend threads;
  Trend memory;
  std::uint64_t files_in_memory = 0;

  /// The `DiskGuard`'s mutex guards this.
  Trend written;

 private:
  mutable std::mutex mutex_;
  std::optional<Overrun> overrun_;
};

/// The oldest command comes first.
using WatchedList = std::vector<std::shared_ptr<Watched>>;

std::uint64_t threads_of(const std::vector<probes::Process>& processes);
/// A mapped file in memory shows both in a process and in `files`, and counts once.
std::uint64_t memory_of(const std::vector<probes::Process>& processes, std::uint64_t files);
/// Measures memory without counting a page twice that processes share after a `fork`. It is slow.
std::uint64_t exact_memory_of(std::vector<probes::Process> processes, std::uint64_t files);
/// Returns a number that changes whenever one of the processes has run and waited again.
std::uint64_t activity_of(const std::vector<probes::Process>& processes);

}  // namespace galley::sandbox
