#pragma once

#include <optional>

#include "changes/diff/blobs.hpp"

/// Compares and merges the files of git's data, which are never merged line by line.
namespace galley::changes {

/// One path of git's data. A split or SHA-256 index cannot be read without the trees around it.
struct GitFile {
  const Blobs& blobs;
  const std::string& path;
  const ReadOnlyTree& real;
  /// The tree that the proposed version is from.
  const ReadOnlyTree& view = real;
};

/// Like `==`, except that `git status` rewrites an index without changing what it means.
bool same_git_data(const GitFile& file, const Version& users, const Version& proposed);

/// Whether the user's version is as good as the draft's, as for `FETCH_HEAD` or an object.
bool prefers_users_version(const std::string& path);

/// Whether it is the log of a ref. That of the stash does not count, since it is the stash itself.
bool is_reflog(const std::string& path);

/// Returns an older index of the user's, with those changes of their `current` one that are in
/// `commit`. What they have only staged is left out. Returns `base` if git fails.
Version index_with_commit(const GitFile& file, const std::string& common_folder,
                          const Version& base, const Version& current, const std::string& commit);

/// Returns nothing if the two sides conflict. Of a config it takes only the upstreams of branches.
std::optional<Version> merge_git_data(const GitFile& file, const Version& base,
                                      const Version& proposed, const Version& current);

}  // namespace galley::changes
