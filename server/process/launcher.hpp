#pragma once

#include "base/blocking.hpp"
#include "galley/sandbox/sandbox.hpp"

namespace galley::process {

/// Decides where and how a command runs. Any thread may call `run`, and several may at once.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// Returns once the command has ended, and throws if it cannot be started.
  virtual sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                               const std::stop_token& stop) = 0;
};

/// Runs commands in a sandbox, where they see the draft.
class SandboxLauncher final : public Launcher {
 public:
  explicit SandboxLauncher(sandbox::Sandbox& sandbox) : sandbox_(sandbox) {}

  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                       const std::stop_token& stop) override {
    NoBlockingScope::check();
    return sandbox_.run(command, output, stop);
  }

 private:
  sandbox::Sandbox& sandbox_;
};

/// Runs commands unconfined and on the real files, with the given environment.
class HostLauncher final : public Launcher {
 public:
  explicit HostLauncher(sandbox::Environment environment,
                        sandbox::KillOnCrash kill = sandbox::KillOnCrash::first_process)
      : environment_(std::move(environment)), kill_(kill) {}

  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                       const std::stop_token& stop) override {
    NoBlockingScope::check();
    return sandbox::run_outside(command, environment_, output, stop, kill_);
  }

 private:
  sandbox::Environment environment_;
  sandbox::KillOnCrash kill_;
};

}  // namespace galley::process
