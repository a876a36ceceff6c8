#pragma once

#include <map>
#include <optional>
#include <set>

#include "changes/git/ignore_rules.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/git_layout.hpp"

struct git_index;

namespace galley::changes {

/// Tells the git-ignored output of commands, in one layer, from changes that need a review.
class Outputs {
 public:
  Outputs(const ReadOnlyTree& real, const ReadOnlyTree& view, const std::string& shadow_folder);

  /// The folder in whose row a path counts, if it and all below it are output. A time at which
  /// git is known not to have tracked it may save reading the index.
  std::optional<std::string> row_of(const std::string& path, Time untracked_at = {});
  /// Notices changed rules and indexes.
  void refresh();

 private:
  bool holds_tracked_files(const std::string& path, bool exists, Time untracked_at);
  const std::optional<sandbox::GitLayout>& repository_around(const std::string& folder);
  /// Null if libgit2 cannot read it.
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
