#pragma once

#include <cstdint>
#include <map>

#include "changes/git/git_program.hpp"
#include "galley/sandbox/temporary_folder.hpp"

namespace galley::changes {

/// What an index says that a path holds.
struct StagedFile {
  std::string path;
  mode_t mode = 0;
  std::string blob;
  /// This is 0 unless the path has a merge conflict.
  unsigned stage = 0;
  /// The flags that a user sets: assume-unchanged, intent-to-add and skip-worktree.
  std::uint32_t flags = 0;

  bool operator==(const StagedFile&) const = default;
};

/// How a file looked when git last found that it matched. Git keeps 32 bits of each number.
struct IndexedStat {
  std::uint32_t inode = 0;
  std::uint32_t size = 0;
  std::uint32_t modified_seconds = 0;
  std::uint32_t modified_nanoseconds = 0;

  bool operator==(const IndexedStat&) const = default;
};

struct IndexEntry {
  StagedFile file;
  IndexedStat stat;
};

/// A copy of an index in a temporary repository, from which git reads it in any of its formats. In
/// a sparse index, one path that ends in a slash stands for a whole folder.
class IndexCopy {
 public:
  /// The shared part of a split index is looked for in `git_folder`, which is a path in `tree`.
  /// Throws if the copy cannot be made.
  IndexCopy(const sandbox::Fd& index, RepositoryFormat format, const sandbox::ReadOnlyTree& tree,
            const std::string& git_folder);

  const ScratchRepository& repository() const { return repository_; }
  /// Both are sorted by path, and return nothing if git cannot read the index.
  std::optional<std::vector<std::string>> paths() const;
  std::optional<std::vector<IndexEntry>> entries() const;
  /// Returns the paths that are not staged as a commit in the folder `objects` has them.
  std::optional<std::vector<std::string>> paths_unlike(const std::string& commit,
                                                       const std::string& objects) const;
  /// Replaces all the entries of each path. Returns false if git refuses.
  bool stage(const std::map<std::string, std::vector<StagedFile>>& paths) const;
  std::string bytes() const { return repository_.git_folder().open_file("index").read(); }

 private:
  void copy_shared_part(std::string_view index, const sandbox::ReadOnlyTree& tree,
                        const std::string& git_folder) const;
  std::optional<std::string> list(const std::vector<std::string>& options) const;

  sandbox::TemporaryFolder folder_;
  ScratchRepository repository_;
  size_t id_size_;
  bool is_sparse_ = false;
};

}  // namespace galley::changes
