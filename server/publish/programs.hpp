#pragma once

#include "galley/sandbox/temporary_folder.hpp"
#include "process/git.hpp"

namespace galley::publish {

using Strings = std::vector<std::string>;
using process::Stopped;

/// Runs the user's own programs outside the sandbox, set up so that none asks a question. It owns a
/// temporary folder, and belongs to the thread that publishes.
class Programs {
 public:
  Programs(std::string folder, std::stop_token stop);

  bool has(const std::string& program) const;
  const std::string& scratch() const { return scratch_.path(); }
  /// `git` and `run` throw if the program is not on the PATH.
  process::Git git(Strings options = {}, sandbox::Environment variables = {}) const;
  /// `run` and `pause` throw `Stopped` if the user cancels.
  process::ProgramResult run(Strings words) const;
  void pause(std::chrono::milliseconds length) const;

 private:
  sandbox::Command command(Strings words, sandbox::Environment variables = {}) const;

  std::string folder_;
  std::stop_token stop_;
  sandbox::Environment environment_;
  mutable process::HostLauncher launcher_{environment_};
  sandbox::TemporaryFolder scratch_;
};

}  // namespace galley::publish
