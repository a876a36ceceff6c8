#pragma once

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::sandbox {

/// Where the user's tools and their caches are. Paths are absolute, with links resolved, unless
/// they are said to be as spelled.
struct ToolFolders {
  /// Tools write in these: the home folder, and those such as `~/.cache` that a variable can move.
  std::vector<std::string> written;
  /// These are the outermost of `written`. Commands get a private folder in place of each.
  std::vector<std::string> replaced;
  /// These variables have moved one of `written`.
  std::vector<std::string> variables;
  /// These folders exist, and hold installed programs.
  std::vector<std::string> toolchains;
  /// These folders exist, and hold only what a tool can download or build again.
  std::vector<std::string> caches;
  /// A tool records these in a project, and fails if it later finds them at another path.
  std::vector<std::string> named_in_projects;
  /// These are single programs.
  std::vector<std::string> files;
  /// These are the paths by which tools find all of the above, as spelled.
  std::vector<std::string> spellings;

  static ToolFolders find(const UserFolders& user, const Environment& environment,
                          const std::vector<std::string>& roots);
};

}  // namespace galley::sandbox
