#pragma once

#include <deque>

#include "changes/saves/save_history.hpp"

namespace galley::changes {

/// Follows the user's files while commands run, so that the base of a change is the file that the
/// command saw, even once the user has overwritten that. It owns the snapshot, its log and the
/// history of saves, and does nothing until `start`. Callers hold the workspace's lock.
class UserFiles {
 public:
  /// Whether git ignores a path, and has nothing tracked there.
  using IgnoreTest = std::function<bool(const Place& place, bool is_folder)>;

  /// Takes over the log at `log_path` if a killed process has left one.
  UserFiles(const sandbox::DraftBackend& backend, const Blobs& blobs, std::string log_path,
            IgnoreTest is_ignored);
  ~UserFiles();
  UserFiles(const UserFiles&) = delete;
  UserFiles& operator=(const UserFiles&) = delete;

  const RealSnapshot& snapshot() const { return snapshot_; }
  SaveHistory& history() { return history_; }
  /// Nothing at or below these absolute paths is read or reported.
  void hide(std::vector<std::string> paths) { hidden_ = std::move(paths); }
  /// `listener` hears of each path in the first snapshot, and of each that changes afterwards.
  void set_listener(std::function<void(const Place&)> listener) { listener_ = std::move(listener); }
  bool is_hidden(const Place& place) const;
  bool is_git_data(const Place& place) const;

  bool is_started() const { return !snapshot_.is_empty(); }
  /// Call it before each command. Returns whether it has taken the first snapshot.
  bool start();
  /// Whether a `look` is due even if the watcher reports nothing.
  bool needs_polling() const {
    return !is_started() || snapshot_.needs_polling() || !recent_.empty();
  }
  /// Records what the user has changed since the last look, as noticed at that time.
  void look(RealSnapshot::Scope scope, Time noticed);
  /// Like `look`, for one path, without relying on the watcher.
  void look_at(const Place& place, Time noticed);
  /// Records a path's new state as Galley's own work.
  void note_landed(const Place& place);
  /// Visits each of the user's paths that is not ignored output. Before `start`, that takes a walk.
  void for_each(const RealSnapshot::Visitor& visit) const;
  /// Takes that walk in any case, and visits the files and links that git does not ignore. Of what
  /// it does ignore, it visits the `.env` files and the tops of installed packages.
  void for_each_source(const RealSnapshot::Visitor& visit) const;
  /// What has been recorded since the last `take_differences`, with one difference for each path.
  const std::map<Place, Difference>& differences() const { return differences_; }
  std::map<Place, Difference> take_differences() { return std::exchange(differences_, {}); }
  std::set<Place> take_brief_names() { return snapshot_.take_brief_names(); }

  /// Forgets the saves that no command can have missed. `oldest_writer` is when that one started.
  void settle(std::optional<Time> oldest_writer);

 private:
  void walk(const RealSnapshot::Visitor& visit) const;
  bool is_wanted(const Place& folder);
  bool has_room_for(const Place& ignored_folder);
  bool is_left_out(const Place& folder) const;
  bool is_source(const Difference& difference) const;
  void expose_mapped_writes(const std::vector<Difference*>& newest_first) const;
  bool deserves_content(const Difference& difference) const;
  std::optional<std::string> read(const Place& place, const sandbox::Stat& stat) const;
  void store(std::vector<Difference>& found, SnapshotLog::Cause cause);
  void record(std::vector<Difference> found, SnapshotLog::Cause cause, Time noticed);
  std::vector<Difference> rewritten_in_one_tick();
  void open_indexes();
  void compact_log();

  const sandbox::DraftBackend& backend_;
  IgnoreTest is_ignored_;
  std::vector<std::string> hidden_;
  std::function<void(const Place&)> listener_;
  SnapshotLog log_;
  std::uint64_t compacted_size_ = 0;
  RealSnapshot snapshot_;
  SaveHistory history_;
  /// Each layer's index, as it was before the latest look.
  std::vector<std::shared_ptr<IndexSnapshot>> indexes_;
  /// Each holds a descriptor, so the history keeps only the latest few of the earlier ones.
  std::deque<std::shared_ptr<IndexSnapshot>> earlier_indexes_;
  /// The ignored folders that the snapshot lists, and how many names they had.
  std::set<Place> ignored_folders_;
  size_t ignored_names_ = 0;
  std::map<Place, Difference> differences_;
  /// These files had only just been written when they were read, so the same metadata proves
  /// nothing.
  std::set<Place> recent_;
  /// The snapshot is a killed process's, and serves only to find the bases of its last changes.
  bool is_inherited_ = false;
  bool has_unsettled_saves_ = false;
  /// A command may have changes that no sync has recorded yet.
  bool has_writers_ = false;
};

}  // namespace galley::changes
