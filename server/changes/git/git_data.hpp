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
  /// The path may land: a config with only its upstreams, and the state of a rebase unless it
  /// `names_a_program`.
  inert,
  /// The path is a lock or a file that git is still writing. It never lands.
  temporary,
  /// The path never lands, and git works as well without it.
  needless,
  /// The path never lands, and the model is told, since its command may have relied on it.
  unsafe,
};

struct GitPath {
  GitPart part = GitPart::none;
  /// The repository's common git folder, in the same layer.
  std::string folder;
};

GitPath classify_git_path(const sandbox::DraftBackend& backend, const Place& place);
bool is_in_git_data(const sandbox::DraftBackend& backend, const Place& place);

/// An interrupted rebase or cherry-pick can name programs for `--continue` to run.
bool names_a_program(const Blobs& blobs, const std::string& path, const Version& version);

/// Whether a path of git's data holds objects or the shared part of a split index. Both are named
/// by their content, and are only ever added.
bool is_object_data(const std::string& path);

}  // namespace galley::changes
