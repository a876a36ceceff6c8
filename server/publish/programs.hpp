#pragma once

#include "galley/sandbox/temporary_folder.hpp"
#include "process/program.hpp"

namespace galley::publish {

using Words = std::vector<std::string>;
using process::Stopped;

/// Runs the user's own programs outside the sandbox, set up so that none asks a question. It owns a
/// temporary folder, and belongs to the thread that publishes.
class Programs {
 public:
  Programs(std::string folder, std::stop_token stop);

  bool has(const std::string& program) const;
  /// The value of an environment variable, or empty if it is not set.
  std::string variable(const std::string& name) const;
  const std::string& scratch() const { return scratch_.path(); }
  process::Launcher& launcher() const { return launcher_; }
  const std::stop_token& stop() const { return stop_; }

  /// Throws if the first word is not a program on the PATH.
  sandbox::Command command(Words words, sandbox::Environment variables = {}) const;
  /// `run` and `pause` throw `Stopped` if the user cancels.
  process::ProgramResult run(Words words) const;
  void pause(std::chrono::milliseconds length) const;

 private:
  std::string folder_;
  std::stop_token stop_;
  sandbox::Environment environment_;
  mutable process::HostLauncher launcher_{environment_};
  sandbox::TemporaryFolder scratch_;
};

}  // namespace galley::publish
