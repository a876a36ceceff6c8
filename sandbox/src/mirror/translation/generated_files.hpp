#pragma once

#include <map>
#include <mutex>
#include <set>

#include "confinement/relocation.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// Tells the files that tools have generated, whose paths a relocated mirror translates, from
/// sources. A source keeps its bytes, so that git sees no false change in it and can commit it.
///
/// Paths are relative to `/`, and need not exist. It asks git about the real files and remembers
/// the answers, so it serves one batch of files. Any thread may call it.
class GeneratedFiles {
 public:
  explicit GeneratedFiles(const Relocation& relocation) : relocation_(relocation) {}

  /// Whether the file is of a kind in which tools store paths, such as a build folder's.
  bool stores_paths(const std::string& path);
  /// That is so if git ignores the file, if it `stores_paths` and is not tracked, and outside any
  /// repository.
  bool is_generated(const std::string& path);

 private:
  struct Folder {
    /// The nearest folder from this one up that has a `.git`.
    std::optional<std::string> worktree;
    bool is_git_data = false;
    bool is_in_build_folder = false;
    std::optional<bool> is_ignored;
  };

  Folder& folder_at(const std::string& path);
  bool has(std::string_view folder, std::string_view name) const;
  bool is_ignored_folder(const std::string& path, const std::string& worktree);
  bool is_tracked(const std::string& path, const std::string& worktree);

  const Relocation& relocation_;
  ReadOnlyTree real_{"/"};
  std::recursive_mutex mutex_;
  std::map<std::string, Folder> folders_;
  /// Maps a worktree to its tracked paths, which are unset if git cannot list them.
  std::map<std::string, std::optional<std::set<std::string, std::less<>>>> tracked_;
};

}  // namespace galley::sandbox
