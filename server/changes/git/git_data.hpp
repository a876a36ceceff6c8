#pragma once

#include <cstdint>

#include "changes/diff/blobs.hpp"
#include "galley/sandbox/draft_backend.hpp"

/// Which parts of a repository's own data may land. Anything that is not known to be inert could
/// make the user's next git command run a program: `commondir` alone redirects config and hooks.
namespace galley::changes {

enum class GitPart : std::uint8_t {
  /// The path is outside any `.git`, is a `.git` file, or is in a repository made or deleted whole.
  none,
  /// The path cannot make git run a program, so it may land.
  inert,
  /// The path never lands, and git works as well without it.
  needless,
  /// The path never lands, and the model is told, since its command may have relied on it.
  unsafe,
};

GitPart classify_git_part(const sandbox::DraftBackend& backend, const Place& place);

/// Whether a path of git's data holds objects or the shared part of a split index. Both are named
/// by their content, and are only ever added.
bool is_object_data(const std::string& path);

/// Like `==`, except that `git status` rewrites an index without changing what it means. `tree` is
/// the layer that `path` is in. A split or SHA-256 index cannot be read without it.
bool same_git_data(const Blobs& blobs, const std::string& path, const Version& left,
                   const Version& right, const ReadOnlyTree& tree);

}  // namespace galley::changes
