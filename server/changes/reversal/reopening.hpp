#pragma once

#include "changes/reversal/draft_parts.hpp"

namespace galley::changes {

/// Collects changes, and then puts them back in the draft, where they wait for the user's answer.
class Reopening {
 public:
  explicit Reopening(const DraftParts& draft) : draft_(draft) {}

  /// Adds the steps that an undo has just taken back. Call it before the next sync, since the draft
  /// is to go on showing what it showed before the undo.
  void add_undone(const Steps& steps);
  /// Adds changes on top of the draft's. One that does not merge takes the place of the draft's,
  /// which is kept as a rejection.
  void add(const KeptFiles& files);
  /// Writes the draft, and syncs it before and after. Returns the paths that had no room.
  std::vector<Conflict> apply();

  const std::vector<Place>& displaced() const { return displaced_places_; }

 private:
  struct Item : KeptFile {
    /// The base is the text of an unsaved buffer.
    bool is_on_buffer = false;
    /// The item is output that gives way to any newer output in the draft.
    bool gives_way = false;
  };

  Item undone_item(const Place& place, const Step& step) const;
  void add_file(const Place& place, const KeptFile& file);
  const Change* change_at(const Place& place);
  void displace_output();
  void displace_git_data();
  void put(const Place& place, const Item& item) const;

  const DraftParts& draft_;
  std::map<Place, Item> items_;
  std::vector<KeptFiles> displaced_;
  std::vector<Place> displaced_places_;
  std::vector<Place> displaced_output_;
  /// The git folders whose rejected data comes back.
  std::set<Place> restored_repositories_;
  /// The draft's changes by each of their paths, listed when they are first needed.
  std::vector<Change> changes_;
  std::map<Place, const Change*> change_by_place_;
};

/// Takes the steps that a redo has just landed out of the review. Call it before the next sync.
void settle_redone(const DraftParts& draft, const Steps& steps);

/// Merges changes into the view, as a command would make them. Returns those that conflict.
std::vector<Conflict> merge_into_view(const DraftParts& draft,
                                      const std::map<Place, PendingChange>& changes);
/// The same with the reverse of each change.
std::vector<Conflict> take_out_of_view(const DraftParts& draft,
                                       std::map<Place, PendingChange> changes);

}  // namespace galley::changes
