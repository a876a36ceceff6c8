#pragma once

#include <condition_variable>
#include <thread>

#include "process/launcher.hpp"
#include "workspace/workspace.hpp"

namespace galley::workspace {

/// Starts commands through another launcher, and has the draft follow the user's saves for as long
/// as any of them runs. It owns the thread that waits for those saves. Any thread may call it.
class LiveSync final : public process::Launcher {
 public:
  LiveSync(Workspace& workspace, process::Launcher& launcher)
      : workspace_(workspace), launcher_(launcher) {}

  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                       const std::stop_token& stop) override;

 private:
  using Clock = std::chrono::steady_clock;

  void add_running();
  void remove_running();
  bool wait_for_lasting_command(const std::stop_token& stop);
  void follow(const std::stop_token& stop);

  Workspace& workspace_;
  process::Launcher& launcher_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  size_t running_ = 0;
  Clock::time_point running_since_;
  std::jthread thread_;
};

}  // namespace galley::workspace
