#pragma once

#include <optional>
#include <string>
#include <vector>

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/tree.hpp"
#include "process/program.hpp"

/// Runs git outside the sandbox and under the workspace's lock. So each run has a time limit, and
/// works in a scratch repository, where no config, attribute or hook of the user's repository or of
/// the draft can name a program.
namespace galley::changes {

inline constexpr auto git_time_limit = std::chrono::seconds(10);

/// Whether the PATH had a git at the first call. One that a landing puts there later is never run.
bool has_git();

/// Starts git on the host, also for a thread that holds the workspace's lock.
process::Launcher& git_launcher();

/// Returns a command for git that has none of the user's `GIT_` variables.
sandbox::Command git_command(const std::vector<std::string>& arguments, std::string folder);

/// Returns nothing if there is no git, or if it cannot be started or takes too long.
std::optional<process::ProgramResult> run_git(const sandbox::Command& command,
                                              std::string_view input = "");

/// The ways of storing a repository that git has to be told of.
struct RepositoryFormat {
  bool has_sha256 = false;
  bool has_reftable = false;
};

/// Reads the format from the text of a repository's `config`.
RepositoryFormat format_in(std::string_view config);
RepositoryFormat format_of(const sandbox::GitLayout& repository);

/// Returns a file of git's settings, through any links. It is empty unless it is a regular file.
std::string read_git_file(const std::string& path);

/// An empty repository of Galley's own.
class ScratchRepository {
 public:
  /// Makes the repository in an empty or missing folder, which the caller removes afterwards.
  explicit ScratchRepository(const std::string& folder, RepositoryFormat format = {});

  const sandbox::Tree& git_folder() const { return git_folder_; }
  const sandbox::Tree& worktree() const { return worktree_; }
  /// Returns a command that reads no config but this repository's.
  sandbox::Command command(const std::vector<std::string>& arguments) const;

 private:
  sandbox::Tree git_folder_;
  sandbox::Tree worktree_;
};

/// Writes a file of a scratch repository, with the folders above it.
void write_scratch_file(const sandbox::Tree& tree, const std::string& path, std::string_view text);

}  // namespace galley::changes
