#pragma once

#include <chrono>
#include <map>

#include "running_command.hpp"

namespace galley::sandbox::executor {

using Commands = std::map<wire::Id, RunningCommand>;

/// Keeps all commands together within the limits on memory and processes. It samples them, since a
/// rootless container often has no cgroup, and since a cgroup could not say who was at fault.
class LimitGuard {
 public:
  /// Takes the limits of a command that is about to start.
  void expect(const wire::Request& request);
  /// Returns how many milliseconds may pass before the next `check`, or -1 for any number.
  int poll_timeout(const Commands& commands) const;
  /// If a sample is due and over a limit, kills the command that has grown most of late.
  void check(Commands& commands);
  /// Returns the fields of a `MachineUsage`.
  std::string describe_usage(const Commands& commands) const;

 private:
  using Clock = std::chrono::steady_clock;
  using Amounts = std::map<wire::Id, std::uint64_t>;

  static bool enforce(Commands& commands, const Amounts& amounts, const Amounts& earlier,
                      Overrun overrun);

  std::uint64_t memory_limit_ = 0;
  std::uint64_t process_limit_ = 0;
  std::uint64_t cpu_limit_ = 0;
  Clock::time_point due_;
  /// What each command had at the last sample.
  Amounts memory_;
  Amounts threads_;
};

}  // namespace galley::sandbox::executor
