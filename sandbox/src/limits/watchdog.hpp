#pragma once

#include <condition_variable>
#include <thread>

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "limits/disk_guard.hpp"
#include "limits/process_guard.hpp"

namespace galley::sandbox {

/// Keeps a sandbox's commands within their `Limits`, by sampling them on a thread that sleeps while
/// none runs. Any thread may call it.
class Watchdog {
 public:
  Watchdog(const DraftBackend& draft, const Policy& policy);

  void set_limits(const Limits& limits);
  /// Adding up the files takes long in a large draft, so that figure may be up to 20 times as old.
  Usage usage();

 private:
  friend class WatchedCommand;
  using Clock = std::chrono::steady_clock;

  struct State {
    Limits limits;
    WatchedList commands;
    /// Counts the commands that have ever been added.
    std::uint64_t additions = 0;
  };

  State state() const;
  void add(std::shared_ptr<Watched> command);
  void remove(const std::shared_ptr<Watched>& command);
  bool wait_for_sample(Clock::duration interval, const std::stop_token& stop);
  void watch(const std::stop_token& stop);
  std::uint64_t disk_usage(const State& now);

  Cgroup cgroup_{probes::delegated_cgroup()};
  ProcessGuard processes_;
  DiskGuard disk_;

  /// Guards the three fields after it.
  std::mutex measuring_;
  std::uint64_t disk_usage_ = 0;
  Clock::time_point disk_usage_expiry_;
  /// This is `additions` as of the last measurement, or zero if a command was running then.
  std::uint64_t measured_additions_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any added_;
  State state_;
  std::jthread thread_;
};

/// Has a `Watchdog` watch one command for as long as this object lives.
class WatchedCommand {
 public:
  WatchedCommand(Watchdog& watchdog, const std::stop_token& stop);
  ~WatchedCommand() { watchdog_.remove(watched_); }
  WatchedCommand(const WatchedCommand&) = delete;
  WatchedCommand& operator=(const WatchedCommand&) = delete;

  /// The command must be run with this token, which also passes the caller's on.
  std::stop_token stop_token() const { return watched_->stop.get_token(); }
  void started(int pid) const { watched_->pid = pid; }
  void runs_in_machine() const { watched_->is_in_machine = true; }
  /// If the command has run into a limit, says so in its outcome and in its output.
  Outcome finish(Outcome outcome, const Command& command, const OutputSink& output) const;

 private:
  Watchdog& watchdog_;
  const std::shared_ptr<Watched> watched_;
  const std::stop_callback<std::function<void()>> pass_on_stop_;
};

}  // namespace galley::sandbox
