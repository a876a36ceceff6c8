#pragma once

#include <map>
#include <optional>
#include <vector>

#include "changes/git/ignore_rules.hpp"
#include "galley/sandbox/git_layout.hpp"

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
  /// Whether git ignores a real file, and does not track it.
  bool is_output_file(const std::string& path);
  /// Makes later calls see changed ignore rules and indexes.
  void refresh();

 private:
  struct TrackedPaths {
    /// The index's metadata when it was read.
    std::optional<sandbox::Stat> index;
    /// These are sorted, and in lower case if `ignores_case`. They are unset if git cannot tell.
    std::optional<std::vector<std::string>> paths;
    bool ignores_case = false;
    /// The index has been looked at since the last `refresh`.
    bool is_fresh = false;
  };

  bool holds_tracked_files(const std::string& path, bool exists, Time untracked_at);
  const std::optional<sandbox::GitLayout>& repository_around(const std::string& folder);
  const TrackedPaths& tracked_in(const sandbox::GitLayout& repository);

  const ReadOnlyTree& real_;
  const ReadOnlyTree& view_;
  GitConfigs configs_;
  IgnoreRules real_rules_;
  IgnoreRules draft_rules_;
  std::map<std::string, std::optional<sandbox::GitLayout>> repository_by_folder_;
  std::map<std::string, TrackedPaths> tracked_by_git_folder_;
};

}  // namespace galley::changes
