#pragma once

#include <condition_variable>
#include <thread>

#include "process/launcher.hpp"

namespace galley::process {

/// How a service ended.
struct Exit {
  sandbox::Outcome outcome;
  /// Why the command could not be started, or empty if it ran.
  std::string start_error;
  /// The last 16 KiB of its output.
  std::string output_tail;
};

/// A process that outlives a turn. It owns the thread that runs the command, and destroying it
/// stops the process. Any thread may call it. The launcher must outlive it.
class Service {
 public:
  /// Both are optional, and are called on the service's thread. They must not call `stop`.
  struct Callbacks {
    sandbox::OutputSink on_output;
    std::function<void(const Exit&)> on_exit;
  };

  Service(Launcher& launcher, sandbox::Command command, Callbacks callbacks = {});
  ~Service() { stop(); }
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  const sandbox::Command& command() const { return command_; }
  /// Returns how the process ended, or nothing if it still runs after `timeout`.
  std::optional<Exit> wait_for_exit(std::chrono::milliseconds timeout = {}) const;
  void request_stop() { stop_.request_stop(); }
  /// Kills the process, and returns once it is gone and `on_exit` has returned.
  void stop();

 private:
  void run(Launcher& launcher, const Callbacks& callbacks);

  const sandbox::Command command_;
  mutable std::mutex mutex_;
  mutable std::condition_variable exited_;
  std::optional<Exit> exit_;
  std::stop_source stop_;
  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace galley::process
