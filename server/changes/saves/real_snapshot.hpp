#pragma once

#include <map>
#include <set>
#include <utility>

#include "changes/saves/snapshot_log.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/watcher.hpp"

namespace galley::changes {

/// A path that is no longer the file that it was.
struct Difference {
  Place place;
  FileState before;
  FileState after;
};

/// Knows which file each of the user's paths held at the last look, and finds what has changed
/// since. A watcher says which folders to look at, and those without a watch are always looked at.
/// Callers hold the workspace's lock.
class RealSnapshot {
 public:
  /// Says whether to list a folder's content.
  using Filter = std::function<bool(const Place& folder)>;
  using Visitor = std::function<void(const Place&, const FileState&)>;
  enum class Scope : std::uint8_t { reported, everything };

  RealSnapshot(const sandbox::DraftBackend& backend, Filter is_wanted)
      : backend_(backend), is_wanted_(std::move(is_wanted)) {}

  bool is_empty() const { return folders_.empty(); }
  /// Turns readable when `look` has something to do. It is -1 if there is no watcher.
  int event_fd() const { return watcher_ ? watcher_->fd() : -1; }
  bool needs_polling() const { return !unwatched_.empty(); }

  /// Brings the snapshot up to date, and returns what differed, parents first.
  std::vector<Difference> look(Scope scope);
  /// Takes a snapshot that is used only once, and so needs no watches.
  void look_once();
  /// Like `look`, for one path, whatever the watcher says.
  std::vector<Difference> look_at(const Place& place);
  /// Returns the names that have come and gone between two looks, since the last call.
  std::set<Place> take_brief_names() { return std::exchange(brief_names_, {}); }
  /// False below a folder that the filter has refused.
  bool covers(const Place& place) const;

  /// Returns the path's state, which is absent if the snapshot has none.
  FileState at(const Place& place) const;
  void set(const Place& place, const FileState& state);
  void for_each(const Visitor& visit) const;
  void clear();

 private:
  struct Folder {
    std::map<std::string, FileState, std::less<>> names;
    std::optional<sandbox::Watcher::Id> watch;
  };

  std::set<Place> tops() const;
  std::set<Place> reported_folders(Scope& scope);
  void compare_folder(const Place& folder, Scope scope);
  void compare_path(const Place& place, const sandbox::Stat& stat, Scope scope);
  void watch(const Place& folder);
  void unwatch(const Place& folder, std::optional<sandbox::Watcher::Id> id);
  void remove_folder(const Place& folder, bool is_gone);

  const sandbox::DraftBackend& backend_;
  Filter is_wanted_;
  std::map<Place, Folder> folders_;
  std::optional<sandbox::Watcher> watcher_;
  std::map<sandbox::Watcher::Id, Place> watched_;
  std::set<Place> unwatched_;
  std::set<Place> brief_names_;
  /// What the look in progress has found.
  std::vector<Difference> found_;
};

}  // namespace galley::changes
