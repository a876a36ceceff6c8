#pragma once

#include "changes/change.hpp"
#include "changes/reversal/draft_parts.hpp"
#include "changes/reversal/undo.hpp"

namespace galley::changes {

struct RewindPreview {
  /// These files of the user's would change, from `before` to `after`.
  std::vector<FileChange> files;
  /// These files of the user's would stay, since they have later edits that do not merge.
  std::set<Place> conflicting;
  /// These paths would change in the draft.
  std::set<Place> in_draft;
  /// These affected files have unsaved edits, which a rewind cannot take into account.
  std::set<Place> unsaved;
  /// This many landed files that git ignores would be reverted too.
  size_t ignored_files = 0;
  /// Says for each landed path of git's data whether it is still as the agent left it.
  std::map<Place, bool> git_data;
  /// The journal has dropped some of the landings, so those cannot be reverted.
  bool is_incomplete = false;
};

/// Reverts what one owner did to the draft and to the user's files, by three-way merges, so that
/// others' work stays. It lives for one step, during which the workspace's lock is held.
class Rewind {
 public:
  Rewind(const DraftParts& draft, std::vector<CheckpointRange> ranges)
      : draft_(draft), ranges_(std::move(ranges)) {}

  RewindPreview preview() const;
  /// Returns the ignored output that `run` drops from the draft.
  std::vector<Place> output() const;
  /// Returns the paths that could not be reverted.
  std::vector<Conflict> run(std::int64_t reversal) &&;

 private:
  void preview_landing(std::int64_t landing, std::map<Place, FileChange>& files,
                       RewindPreview& preview) const;
  void take_back(const CheckpointRange& range, std::int64_t reversal);
  void keep_earlier_work(const CheckpointRange& range);
  void drop_reopened_work(const CheckpointRange& range);
  void note(const std::vector<Conflict>& conflicts);

  const DraftParts& draft_;
  std::vector<CheckpointRange> ranges_;
  std::map<Place, Conflict> conflicts_;
};

}  // namespace galley::changes
