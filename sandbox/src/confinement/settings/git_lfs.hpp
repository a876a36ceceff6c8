#pragma once

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/git_layout.hpp"

namespace galley::sandbox {

/// Git LFS stores a copy of each file that git looks at, even for `git status`. This tells it where
/// to, in the roots' repositories and in no others. Any thread may use it.
class GitLfs {
 public:
  /// The mirror has each repository at its own path below `prefix`, unless that is empty.
  GitLfs(std::string prefix, const Environment& environment);

  /// Returns the policy's environment, which is already the confined command's, with git settings
  /// added. While git's data is read-only, the copies go to the temp folder. Otherwise they stay in
  /// the repository, and land with the commit that needs them.
  Environment environment_for(const Policy& policy, Access access) const;

 private:
  std::string storage_of(const GitLayout& repository, const Policy& policy) const;

  std::string prefix_;
  Environment users_environment_;
  /// This is unset unless both git and Git LFS are installed.
  std::optional<std::string> git_;
};

}  // namespace galley::sandbox
