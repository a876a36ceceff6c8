#include "linux/overlay/upper_watcher.hpp"

#include <sys/utsname.h>

#include <sstream>
#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

/// Before Linux 6.5, a write through an overlay raises no event on the file in its upper layer.
bool kernel_reports_upper_writes() {
  utsname system{};
  std::pair version(0, 0);
  char dot = 0;
  if (::uname(&system) == 0)
    std::istringstream(system.release) >> version.first >> dot >> version.second;
  return version >= std::pair(6, 5);
}

}  // namespace

void UpperWatcher::watch(const ReadOnlyTree& upper, const Place& place, const Stat& stat) {
  const bool is_folder = stat.kind == Kind::folder;
  if (!watcher_ || has_gap_ || (!is_folder && stat.kind != Kind::file)) return;
  const auto known = by_inode_.find(stat.inode);
  const auto id =
      known != by_inode_.end() ? known->second : add_watch(upper, place.path, is_folder);
  if (!id) {
    has_gap_ = true;
    return;
  }
  by_inode_[stat.inode] = *id;
  Watched& watched = watched_[*id];
  watched.inode = stat.inode;
  watched.is_folder = is_folder;
  if (is_folder || stat.links == 1) watched.places.clear();
  watched.places.insert(place);
}

std::optional<Watcher::Id> UpperWatcher::add_watch(const ReadOnlyTree& upper,
                                                   const std::string& path, bool is_folder) const {
  if (!watcher_ || !CountedWatch::has_room()) return std::nullopt;
  if (is_folder) return watcher_->watch_folder(upper.open_folder(path));
  return watcher_->watch_writes(upper.open_folder(parent_of(path)), std::string(name_of(path)));
}

std::optional<Touched> UpperWatcher::take_touched() {
  static const bool can_watch = kernel_reports_upper_writes();
  if (!can_watch) return std::nullopt;
  const Watcher::Events events = watcher_ ? watcher_->take_events() : Watcher::Events();
  const bool had_gap = std::exchange(has_gap_, false);
  // The lost events may have ended watches, whose inodes other files can have by now.
  if (!watcher_ || events.has_overflowed) {
    watcher_.emplace();
    watched_.clear();
    by_inode_.clear();
    return std::nullopt;
  }
  Touched touched;
  for (const Watcher::Event& event : events.in_order) {
    add_event(event, touched);
  }
  return had_gap ? std::nullopt : std::optional(std::move(touched));
}

void UpperWatcher::add_event(const Watcher::Event& event, Touched& touched) {
  const auto found = watched_.find(event.watch);
  if (found == watched_.end()) return;
  const Watched& watched = found->second;
  for (const Place& place : watched.places) {
    if (event.ends_watch) {
      touched.trees.insert(place);
    } else if (!watched.is_folder) {
      touched.paths.insert(place);
    } else if (!event.name.empty()) {
      (event.is_name_change ? touched.trees : touched.paths)
          .insert({place.layer, join(place.path, event.name)});
    }
  }
  if (!event.ends_watch) return;
  by_inode_.erase(watched.inode);
  watched_.erase(found);
}

}  // namespace galley::sandbox
