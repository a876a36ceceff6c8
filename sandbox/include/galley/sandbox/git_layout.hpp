#pragma once

#include <optional>
#include <string>
#include <vector>

namespace galley::sandbox {

/// Where a repository keeps its parts.
struct GitLayout {
  std::string worktree;
  /// Holds HEAD and the index.
  std::string git_folder;
  /// Holds objects, refs, config and hooks. Differs from `git_folder` in a linked worktree.
  std::string common_folder;
};

/// Returns the repository whose worktree is exactly `folder`, if there is one.
std::optional<GitLayout> repository_at(const std::string& folder);
/// Returns the nearest repository at or above `folder`.
std::optional<GitLayout> repository_around(const std::string& folder);
/// Returns a repository's checked-out submodules, at every depth.
std::vector<GitLayout> submodules_of(const GitLayout& repository);

}  // namespace galley::sandbox
