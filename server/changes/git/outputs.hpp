#pragma once

#include <map>
#include <optional>
#include <set>

#include "changes/git/ignore_rules.hpp"
#include "galley/sandbox/git_layout.hpp"

struct git_index;

namespace galley::changes {

/// Tells git-ignored build output in one layer from changes that need a review. It caches ignore
/// rules and git indexes. Callers hold the workspace's lock.
class Outputs {
 public:
  Outputs(const ReadOnlyTree& real, const ReadOnlyTree& view, const std::string& scratch_folder);

  /// If a path is output, returns the folder under which a review lists it. Passing a time at which
  /// git is known not to have tracked the path may save reading the index.
  std::optional<std::string> output_group(const std::string& path, Time untracked_at = {});
  /// Whether a path is a real folder that git ignores, and that holds no tracked file.
  bool is_output_folder(const std::string& path);
  /// Makes later calls see changed ignore rules and indexes.
  void refresh();

 private:
  bool holds_tracked_files(const std::string& path, bool exists, Time untracked_at);
  const std::optional<sandbox::GitLayout>& repository_around(const std::string& folder);
  /// Returns null if libgit2 cannot read the index.
  git_index* index_of(const sandbox::GitLayout& repository);

  const ReadOnlyTree& real_;
  const ReadOnlyTree& view_;
  IgnoreRules real_rules_;
  IgnoreRules draft_rules_;
  std::map<std::string, std::optional<sandbox::GitLayout>> repository_by_folder_;
  std::map<std::string, std::shared_ptr<git_index>> index_by_file_;
  /// The indexes that have been read since the last `refresh`.
  std::set<std::string> fresh_indexes_;
};

/// Whether the user has changed a path, or anything up to `depth` levels below it, after `time`.
bool changed_after(const ReadOnlyTree& tree, const std::string& path, Time time, int depth);

}  // namespace galley::changes
