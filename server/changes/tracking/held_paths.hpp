#pragma once

#include <map>
#include <set>
#include <utility>

#include "changes/saves/user_files.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/open_paths.hpp"

namespace galley::changes {

/// Knows which paths running commands have open or watch. Refreshing an overlay does not update
/// those and raises no event, so they must be written through the view. `Tracker` owns it, under
/// the workspace's lock.
class HeldPaths {
 public:
  using Source = std::function<sandbox::OpenPaths()>;

  HeldPaths(const sandbox::DraftBackend& backend, const UserFiles& user_files)
      : backend_(backend), user_files_(user_files) {}

  void set_source(Source source) { source_ = std::move(source); }
  /// Asks the source which paths are open and watched now.
  void update();

  /// Whether the place is open, is above something open, is in a replaced folder, or is watched in
  /// an overlay, which would then go on showing the old file.
  bool is_in_use(const Place& place) const;
  bool is_any_in_use() const { return !places_.empty() || !watched_inodes_.empty(); }
  bool is_open_for_writing(const Place& place) const { return written_.contains(place); }
  std::vector<Place> open_places() const;
  /// Whether a command watches any folder above the place.
  bool is_in_watched_folder(Place place) const;
  /// Whether the user has replaced a folder above the place while a command held that open. The
  /// view then shows none of the user's files in it.
  bool is_in_replaced_folder(Place place) const;
  /// Returns the open files whose view differs from the user's version.
  std::vector<Place> outdated_files() const;

  /// Returns the places that refreshes may have passed over, and that no command uses any more.
  std::set<Place> take_outdated() { return std::exchange(outdated_, {}); }
  /// Lets the next refresh show the user's new files at and below a place.
  void let_go(const Place& place);
  /// A mirror follows the user's files whatever is open.
  bool is_overlay() const { return backend_.mirror_folder().empty(); }

 private:
  struct Held {
    /// The real path had this inode when it was first seen open.
    std::uint64_t inode = 0;
    /// The last refresh before it was opened has shown the user's changes up to this time.
    Time since;
  };

  void note_closed(const std::map<Place, Held>& still_open);
  bool is_watched(const Place& place) const;
  void hold_watched();

  const sandbox::DraftBackend& backend_;
  const UserFiles& user_files_;
  Source source_;
  std::map<Place, Held> places_;
  Time last_update_;
  std::set<Place> outdated_;
  std::set<Place> written_;
  std::set<std::uint64_t> watched_inodes_;
  /// Holds each watched path open. After a refresh, the path of a file that the user has replaced
  /// would otherwise no longer lead to the watched one, and its watcher could not be told.
  std::map<Place, sandbox::Fd> holds_;
};

}  // namespace galley::changes
