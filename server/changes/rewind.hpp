#pragma once

#include "changes/change.hpp"
#include "changes/checkpoints.hpp"
#include "changes/tracking/tracker.hpp"
#include "changes/undo.hpp"

namespace galley::changes {

struct RewindPreview {
  /// The user's files, from what they hold to what they would.
  std::vector<FileChange> files;
  /// The user's files that have changed since in a way that does not merge.
  std::set<Place> spared;
  /// Where the draft would change.
  std::set<Place> in_draft;
  /// Those that it concerns and that have unsaved edits, which a rewind cannot take into account.
  std::set<Place> unsaved;
  /// How many landed files that git ignores go back too.
  size_t ignored_files = 0;
  /// By path, whether that part of git's data is still as the agent left it.
  std::map<Place, bool> git_data;
  /// The journal has dropped some of the landings, which so cannot go back.
  bool is_incomplete = false;
};

/// Takes back what one owner did to the draft and to the user's files. Everything goes back by a
/// three-way merge, so what others have done meanwhile stays.
class Rewind {
 public:
  Rewind(DraftStorage& storage, sandbox::DraftBackend& backend, Tracker& tracker,
         std::vector<Stretch> stretches);

  RewindPreview preview() const;
  /// Returns what could not go back.
  std::vector<Conflict> run() &&;

 private:
  void preview_landing(std::int64_t landing, std::map<Place, FileChange>& files,
                       RewindPreview& preview) const;
  void take_back(const Stretch& stretch);
  void drop_output(const Stretch& stretch);
  void apply(const std::map<Place, Waiting>& changes);
  void apply(const Place& place, const Waiting& change);

  DraftStorage& storage_;
  sandbox::DraftBackend& backend_;
  Tracker& tracker_;
  std::vector<Stretch> stretches_;
  std::map<Place, Conflict> conflicts_;
};

}  // namespace galley::changes
