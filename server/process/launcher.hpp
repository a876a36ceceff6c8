#pragma once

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
                       const std::stop_token& stop) override;

 private:
  sandbox::Sandbox& sandbox_;
};

/// Runs commands unconfined and on the real files, with the given environment.
class HostLauncher final : public Launcher {
 public:
  /// What is killed if Galley dies. Killing the group takes a process that watches for that, and so
  /// `Outcome::left_processes` is then never set.
  enum class KillOnCrash : std::uint8_t { first_process, process_group };

  explicit HostLauncher(sandbox::Environment environment,
                        KillOnCrash kill = KillOnCrash::first_process)
      : environment_(std::move(environment)), kill_(kill) {}

  sandbox::Outcome run(const sandbox::Command& command, const sandbox::OutputSink& output,
                       const std::stop_token& stop) override;

 private:
  sandbox::Environment environment_;
  KillOnCrash kill_;
};

}  // namespace galley::process
