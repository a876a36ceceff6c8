#pragma once

#include <set>
#include <utility>

#include "changes/git/git_merge.hpp"
#include "changes/tracking/absorbed_changes.hpp"
#include "changes/tracking/live_view.hpp"
#include "changes/tracking/shown_indexes.hpp"
#include "store/notices.hpp"

namespace galley::changes {

/// The part of `Tracker` that finds each change's base, and moves the change onto the file that the
/// user has now. Callers hold the workspace's lock.
class Rebaser {
 public:
  /// The other parts of the tracker.
  struct Parts {
    sandbox::DraftBackend& backend;
    const Blobs& blobs;
    Entries& entries;
    UserFiles& user_files;
    const HeldPaths& held;
    Discovery& discovery;
    LiveView& live_view;
    store::Notices& notices;
    const Writers& writers;
    const ShownIndexes& shown_indexes;
  };

  /// Says whether a new version may replace what a running command has written since the last look.
  enum class Overwrite : std::uint8_t { anything, only_recorded };

  Rebaser(const Parts& parts, AbsorbedChanges absorbed)
      : parts_(parts), absorbed_(std::move(absorbed)) {}

  AbsorbedChanges& absorbed() { return absorbed_; }

  /// Reads both sides of an entry. Whatever has changed the view may have missed the saves after
  /// `since`, which is unset if no command has run since the last sync.
  void observe(const Place& place, Entry& entry, std::optional<Time> since);
  /// Merges the user's version into the view, unless that conflicts. It may erase the entry.
  void rebase(const Place& place, Entry& entry);
  /// Moves each change whose file the user has renamed. Returns whether there was one.
  bool follow_moves();
  /// Where the user has edited a file that the agent has renamed, puts the edit under the new name.
  /// Returns whether there was one.
  bool carry_saves_into_renames();
  /// Copies the agent's edits to the other names of the same files. Returns whether there was one.
  bool update_hard_links();
  /// Brings back the changes that the user's files have lost again. Returns whether there was one.
  bool restore_absorbed();

  /// Call it before dropping a change that a running command may have read, and may write back.
  void note_dropped(const Place& place);
  void forget_dropped() { dropped_.clear(); }

  /// Whether the place's entry has the work of a foreground command that still runs.
  bool is_unfinished(const Place& place) const {
    return parts_.writers.is_foreground_running() && unfinished_.contains(place);
  }
  void forget_unfinished() { unfinished_.clear(); }
  void note_finished(const Place& place) { unfinished_.erase(place); }

  /// Returns the configs from which a rebase has dropped settings that never land.
  std::vector<Place> take_filtered_configs() { return std::exchange(filtered_configs_, {}); }

  /// These are as in `Tracker`. A release keeps what has been written since the view was as `seen`.
  bool release(const Place& place, const sandbox::Stat& seen);
  void propose(const Place& place, const Version& base, const Version& proposed);
  void reopen(const Place& place, const Version& base, const Version& proposed,
              Overwrite overwrite);

 private:
  void find_base(const Place& place, Entry& entry, const Version& written, Time since);
  void rebase_beneath_buffer(const Place& place, Entry& entry);
  void rebase_git_data(const Place& place, Entry& entry);
  void base_on_seen_commit(const Place& place, Entry& entry, const GitFile& file);
  bool is_being_saved(const Place& place, const Entry& entry) const;
  void follow_user(const Place& place, Entry& entry);
  void put(const Place& place, const Record& record, Overwrite overwrite);
  void move(const Place& from, const Place& to);

  Parts parts_;
  AbsorbedChanges absorbed_;
  std::map<Place, AbsorbedChanges::Change> dropped_;
  std::vector<Place> filtered_configs_;
  /// Holds the places that were found changed in the middle of a foreground command.
  std::set<Place> unfinished_;
  /// The base that an index last got from a commit, with the user's index at that time.
  std::pair<Version, Version> last_base_from_commit_;
  /// What the files with several names proposed before the agent last wrote them.
  std::map<Place, Version> edited_links_;
};

/// Returns a path for a notice: relative in the first layer, and absolute elsewhere.
std::string notice_name(const sandbox::DraftBackend& backend, const Place& place);

}  // namespace galley::changes
