#pragma once

#include "changes/tracking/discovery.hpp"

namespace galley::changes {

/// Keeps a base and a proposed version for each path that the draft has touched, and keeps the
/// draft on top of the user's files as those change. It writes the draft, never the real tree.
class Tracker {
 public:
  Tracker(sandbox::DraftBackend& backend, const Blobs& blobs, EntryTable table,
          const std::string& shadow_folder);

  const Entries& entries() const { return entries_; }
  HeldPaths& held() { return held_; }
  Writers& writers() { return writers_; }
  Time last_sync() const { return horizon_; }
  /// Those that only this process knows of.
  std::set<std::string> blobs_in_use() const;

  /// Records what the draft has gained, and rebases it on what the user has changed. Returns the
  /// unsafe git data that it found and dropped.
  std::vector<Place> sync();
  /// Looks all through the user's ignored folders, where `sync` looks only at their top.
  void check_outputs_thoroughly();
  void prepare_for_git() { discovery_.remember_indexes(); }

  /// Whether a running command has changed it since the last `sync`.
  bool has_moved_on(const Place& place) const;

  /// Marks a path as one that needs a review even if git ignores it.
  void pin(const Place& place, bool by_command);
  /// Call once the draft's version has landed, and before the entry goes.
  void note_landed(const Place& place);
  /// Makes the real path show again, with all below it. Takes effect with the next `sync`.
  void forget(const Place& place);
  /// The same for one path. A folder in which the draft still holds something stays.
  bool release(const Place& place);
  /// Puts a version in the draft, on a new base.
  void propose(const Place& place, const Version& base, const Version& proposed);
  /// The same, on the user's version as it is now, which ends a conflict.
  void resolve(const Place& place, const Version& proposed);
  /// Gives an entry a base that only the editor has. It lasts until the file is saved.
  void rest_on_buffer(const Place& place, const Version& base);
  /// Puts such entries back on the disk's version with the next `sync`. Returns whether there were
  /// any.
  bool leave_buffers(const std::function<bool(const Place&)>& is_left);

 private:
  bool drop_outdated_outputs(int depth);
  void freshen_changes();
  void update_held_files();
  bool copy_real(const Place& place);
  void rebase_all(const std::set<Place>& places);
  void observe(const Place& place, Entry& entry) const;
  void rebase(const Place& place, Entry& entry);
  void follow_user(const Place& place, Entry& entry);

  sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  EntryTable table_;
  Entries entries_;
  HeldPaths held_;
  Writers writers_;
  Discovery discovery_;
  /// When the draft was last known to show the real files.
  Time horizon_;
};

/// Special files never land, and a command cannot hand out set-id bits.
Version as_proposal(Version version, const Version& base);

}  // namespace galley::changes
