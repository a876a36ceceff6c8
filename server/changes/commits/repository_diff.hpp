#pragma once

#include "changes/commits/repository_copy.hpp"

namespace galley::changes {

/// A version of a file in git's objects. Its mode is zero where the file is deleted.
struct StoredFile {
  mode_t mode = 0;
  std::string id;

  auto operator<=>(const StoredFile&) const = default;
};

/// Maps paths in the worktree to versions.
using StoredFiles = std::map<std::string, std::set<StoredFile>>;

/// Asks git what one change of git's data does. The constructor throws if git cannot read it.
class RepositoryDiff {
 public:
  RepositoryDiff(const sandbox::DraftBackend& backend, const Blobs& blobs, const Change& change,
                 const std::string& scratch_folder);

  /// This lacks `unreviewed_patch`, which depends on the draft's files too.
  const GitSummary& summary() const { return summary_; }
  const RepositoryCopy& after() const { return after_; }
  const Refs& new_refs() const { return new_refs_; }
  /// The revisions, one on each line, that select the new commits.
  std::string new_commits() const { return local_tips_ + known_; }
  /// The versions that the new commits, the index, the stashes and a checkout bring or take.
  const StoredFiles& files() const { return files_; }
  /// If there are new commits, what HEAD has at each path that it changes.
  const std::map<std::string, StoredFile>& committed() const { return committed_; }
  /// What the index gets that HEAD does not have.
  const std::map<std::string, StoredFile>& staged() const { return staged_; }
  /// The paths that only stashes bring or take.
  const std::set<std::string>& stashed_paths() const { return stashed_paths_; }
  /// Maps each path of a new stash to the id of its version in the commit that the stash was made
  /// on, or to "".
  const std::multimap<std::string, std::string>& newly_stashed() const {
    return newly_stashed_;
  }  /// Returns the patch of these paths of `committed` and of `staged`, of the new commits that
     /// HEAD
  /// lacks, and the lines that one new commit adds and another removes.
  std::string patch_of(const std::vector<std::string>& committed,
                       const std::vector<std::string>& staged) const;

 private:
  void compare_refs();
  void require_objects() const;
  void read_commits();
  void compare_heads();
  void compare_stashes(const RepositoryCopy& before);
  void compare_indexes(const RepositoryCopy& before);
  void list_other_files(const Blobs& blobs, const Change& change);
  std::string run_on(std::vector<std::string> arguments, const std::vector<std::string>& paths,
                     std::string_view input = "") const;
  std::string lines_only_in_history() const;

  RepositoryCopy after_;
  Refs old_refs_;
  Refs new_refs_;
  /// These are lines for `git rev-list --stdin`. `known_` excludes all that the user has.
  std::string tips_;
  std::string local_tips_;
  std::string known_;
  GitSummary summary_;
  StoredFiles files_;
  std::map<std::string, StoredFile> committed_;
  std::map<std::string, StoredFile> staged_;
  std::set<std::string> stashed_paths_;
  std::multimap<std::string, std::string> newly_stashed_;
};

}  // namespace galley::changes
