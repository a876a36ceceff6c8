#pragma once

#include "changes/reversal/rewind.hpp"

namespace galley::changes {

struct Redone : Undone {
  bool is_rewind = false;
  /// The journal's limits have dropped a part of what was to come back.
  bool is_incomplete = false;
  /// The draft's newer changes at these places have made way, and count as rejected.
  std::vector<Place> displaced;
};

struct Restored {
  /// These are the changed files and links, and the top of each piece of ignored output.
  std::vector<Place> files;
  std::vector<Conflict> conflicts;
  /// The draft's newer changes at these places have made way, and count as rejected.
  std::vector<Place> displaced;
};

struct RewindResult {
  std::int64_t reversal = 0;
  /// These paths could not go back.
  std::vector<Conflict> conflicts;
};

/// Undoes and rewinds, and takes back undos, rewinds and rejections. All but `undo` need a prepared
/// draft. Callers hold the workspace's lock.
class Reverser {
 public:
  explicit Reverser(const DraftParts& draft) : draft_(draft) {}

  const DraftParts& parts() const { return draft_; }
  Reversals& reversals() const { return draft_.storage.reversals(); }

  /// Takes back the last landing, and puts its changes back in the review. Like `redo`, it throws
  /// if there is git data that a running command may be building on.
  Undone undo(bool gives_up);
  /// For a rewind, `restore_conversation` runs once the files are back.
  Redone redo(const Reversal& reversal, bool gives_up,
              const std::function<void()>& restore_conversation);
  /// Brings back the last batch of rejections or, for each absolute path, the last that has any
  /// there. Throws if a path has none.
  Restored restore(const std::vector<std::string>& paths);

  RewindPreview preview_rewind(const std::string& owner, std::int64_t checkpoint);
  /// Takes back what the owner has done since a checkpoint.
  RewindResult rewind(const std::string& owner, std::int64_t checkpoint);

  /// Whether an entry has come back to the draft, and so must not land unasked.
  bool needs_answer(const Entry& entry) const {
    return entry.needs_answer || (entry.role == Role::output && entry.since < last_return_);
  }

 private:
  Rewind rewind_to(const std::string& owner, std::int64_t checkpoint);
  template <typename Files>
  void require_git_idle(const Files& files) const;
  void for_each_landing(const std::vector<std::int64_t>& landings, Undone& result,
                        const std::function<void(std::int64_t)>& work);
  void reopen_undone(const Steps& steps, Undone& result);
  void redo_rewind(const Reversal& reversal, StepReplay& replay, Redone& result);
  void note_return();

  const DraftParts draft_;
  /// Output has no `needs_answer`. After a restart it is too old to land unasked anyway.
  Time last_return_;
};

}  // namespace galley::changes
