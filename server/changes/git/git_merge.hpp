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

/// Returns nothing if the two sides conflict. Of a config it takes only the upstreams of branches.
std::optional<Version> merge_git_data(const GitFile& file, const Version& base,
                                      const Version& proposed, const Version& current);

/// For a ref that is only in `packed-refs`, returns the file that would say the same. A ref must
/// compare equal before and after the user's `git gc`, and unequal if it has moved in between.
Version packed_ref_at(const Blobs& blobs, const ReadOnlyTree& tree, const std::string& path);

}  // namespace galley::changes
