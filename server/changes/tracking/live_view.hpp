#pragma once

#include <optional>

#include "changes/tracking/discovery.hpp"
#include "changes/tracking/held_paths.hpp"

namespace galley::changes {

/// The part of `Tracker` that shows the user's files in an overlay while commands use it. It writes
/// them through the mount, as a command would, which replaces open files and wakes file watchers.
/// Each such copy is an entry without a change. Callers hold the workspace's lock.
class LiveView {
 public:
  using Differences = std::map<Place, Difference>;

  LiveView(sandbox::DraftBackend& backend, const Blobs& blobs, Entries& entries, HeldPaths& held,
           Discovery& discovery, const UserFiles& user_files)
      : backend_(backend),
        blobs_(blobs),
        entries_(entries),
        held_(held),
        discovery_(discovery),
        user_files_(user_files) {}

  /// Whether releasing the place would not do, since a command uses it or waits for its events.
  bool must_copy(const Place& place) const;
  /// Copies the user's version into the view. Returns false for a folder that has to stay. Throws
  /// if a command has written the file since it looked like `seen`.
  bool copy_real(const Place& place, const sandbox::Stat& seen);
  /// Returns the metadata of the view's file, unless a command has written what no entry has yet.
  /// A replacement has to check against this very result, or it could lose a later write.
  std::optional<sandbox::Stat> stat_if_unwritten(const Place& place);

  /// Removes what the user has deleted or replaced whole. Call it before the back end's `refresh`,
  /// while the view still has those paths, and `show_saved` afterwards.
  void show_removed(const Differences& differences);
  void show_saved(const Differences& differences);
  /// A refresh passes over a path that a command has opened since `HeldPaths` last looked. This
  /// notes which of these saves the view still lacks, so that the next step shows them again.
  void note_missed(const Differences& differences);
  const Differences& missed() const { return missed_; }
  /// Whether the view's file has the user's latest save in it, as far as its metadata tells.
  bool shows_latest_save(const Place& place) const;
  /// Copies the open files that are out of date, which the snapshot need not cover. Returns
  /// whether there were any.
  bool update_open_files();
  /// Releases the copies that no command needs any more. Returns whether there were any.
  bool release_idle_copies();

 private:
  bool may_copy(const Place& place);
  std::optional<sandbox::Stat> stat_if_untouched(const Place& place,
                                                 const Difference& difference) const;
  bool is_missed(const Place& place) const;
  bool holds_no_change(const Place& folder);
  void remove_file(const Place& place, const sandbox::Stat& seen);
  void remove_folder(const Place& folder);
  void announce_folder(const Place& folder, Time modified);
  void add_folders(const Place& place);

  sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  Entries& entries_;
  HeldPaths& held_;
  Discovery& discovery_;
  const UserFiles& user_files_;
  Differences missed_;
  std::map<Place, int> times_missed_;
};

}  // namespace galley::changes
