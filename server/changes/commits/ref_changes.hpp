#pragma once

#include "changes/change.hpp"

namespace galley::changes {

/// What a change of git's files does to the refs of the repositories in one of the user's trees.
/// These are the questions that no single file can answer.
class RefChanges {
 public:
  /// The `before` of each file is the user's. `is_undo` says that the change takes a landing back.
  RefChanges(const Blobs& blobs, const ReadOnlyTree& real, const std::vector<FileChange>& files,
             bool is_undo = false);

  /// Maps the path of each `packed-refs` to the text that it needs so that the deleted refs are
  /// gone from it too. The user's `git gc` may have put them there.
  const std::map<std::string, std::string>& packed_refs() const { return packed_refs_; }
  /// Says why the change would leave some worktree's HEAD at odds with its index, if it would.
  std::optional<std::string> head_conflict() const;

 private:
  using Side = Version FileChange::*;

  std::string read(const std::string& path, Side side) const;
  bool is_deleted(const std::string& path) const;
  void unpack_if_deleted(const std::string& repository, const std::string& path);
  std::string head_of(const std::string& repository, const std::string& worktree, Side side) const;
  bool moves_head_as_logged(const std::string& repository, const std::string& worktree) const;
  bool interrupts_merge(const std::string& repository, const std::string& worktree) const;

  const Blobs& blobs_;
  const ReadOnlyTree& real_;
  bool is_undo_;
  std::map<std::string, FileChange> files_;
  /// The common git folders.
  std::set<std::string> repositories_;
  std::map<std::string, std::string> packed_refs_;
};

/// Says what the user has done, if their version of this file of git's data conflicts.
std::string git_conflict_reason(const std::string& path);

}  // namespace galley::changes
