#pragma once

#include "changes/draft_storage.hpp"

namespace galley::changes {

/// What an undo or a redo has done to the user's files.
struct Undone {
  /// The files and links that it has changed. Git's data and ignored output are not listed.
  std::vector<Place> files;
  std::vector<Conflict> conflicts;
  bool found_landing = false;
  /// The last landing was one that a crash interrupted. It has been rolled back, and that is all.
  bool was_interrupted = false;
  /// What an undo took out of the user's files is back in the draft.
  bool is_in_review = false;
  /// The landing has changed refs or the index too.
  bool has_git_data = false;
  std::int64_t reversal = 0;
  /// Says why it has stopped after some of its landings, if it has.
  std::string failure;
};

/// Lands the journal's steps backwards or forwards again, as part of one reversal, and collects the
/// result. What conflicts is left for another try, unless `gives_up`.
class StepReplay {
 public:
  StepReplay(DraftStorage& storage, std::int64_t reversal, bool gives_up)
      : storage_(storage), gives_up_(gives_up), result_{.reversal = reversal} {}

  /// These two return the steps that they have carried out, as the journal has them.
  Steps undo(std::int64_t landing);
  Steps redo(std::int64_t landing);
  Undone& result() { return result_; }

 private:
  enum class Direction : std::uint8_t { back, forward };
  struct Settlement;

  Steps replay(std::int64_t landing, const Steps& steps, Direction direction);
  Settlement settle(const Steps& steps, const std::vector<Unit>& units,
                    const Lander::Conflicts& conflicts) const;
  void report(const std::vector<Unit>& units, const Lander::Conflicts& conflicts,
              Direction direction);

  DraftStorage& storage_;
  bool gives_up_;
  Undone result_;
};

}  // namespace galley::changes
