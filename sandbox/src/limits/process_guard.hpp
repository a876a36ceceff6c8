#pragma once

#include "limits/watched.hpp"

namespace galley::sandbox {

/// How quickly commands take more of a resource.
enum class Pace : std::uint8_t { still, moving, racing };

/// Keeps commands within the limits on processes and on memory. One thread uses it.
class ProcessGuard {
 public:
  /// Samples the commands. If they are over a limit, it stops the one that has grown most of late,
  /// since the largest may be a server that has done nothing new.
  Pace check(const WatchedList& commands, const Limits& limits);

 private:
  using Clock = std::chrono::steady_clock;

  void settle(const WatchedList& commands, bool has_new_command);

  Clock::time_point checked_at_ = Clock::now();
  /// This is when the newest command that has been sampled started.
  Time newest_start_;
  /// The machine had this much shared memory when files in memory were last looked for.
  std::uint64_t shared_memory_ = 0;
};

}  // namespace galley::sandbox
