#pragma once

#include <mutex>

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/environment.hpp"

namespace galley::sandbox {

/// Git matches `includeIf "gitdir:..."` against a repository's path, which a relocated mirror
/// changes. This keeps a copy of the user's global settings whose conditions name the mirror. Any
/// thread may use it.
class GitIncludes {
 public:
  /// Runs a command in the sandbox, and returns its output if it succeeds.
  using Runner = std::function<std::optional<std::string>(const Command&)>;

  explicit GitIncludes(std::string prefix) : prefix_(std::move(prefix)) {}

  /// Returns the file for GIT_CONFIG_GLOBAL, or "" if the user's own settings will do.
  std::string global_config(const Environment& environment, const Runner& run);

 private:
  std::string prefix_;
  std::mutex mutex_;
  /// This is the text of the user's files from which `file_` was made.
  std::string source_;
  std::string file_;
};

/// Turns the output of `git config --list -z --show-scope --show-origin` into a global file for the
/// mirror below `prefix`. Returns "" if no setting depends on a repository's path.
std::string relocated_git_config(std::string_view listing, const std::string& prefix,
                                 const std::string& home);

}  // namespace galley::sandbox
