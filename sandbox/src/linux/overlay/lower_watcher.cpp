#include "linux/overlay/lower_watcher.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {

void LowerWatcher::start() {
  watcher_.emplace();
  // Commands read a mapped file's content straight from the real one, and a map changes no size.
  file_watches_.emplace([this](size_t layer) -> const ReadOnlyTree& { return *trees_[layer]; },
                        FileWatches::Maps::ignored);
  for (size_t layer = 0; layer < trees_.size(); ++layer) {
    add({layer, ""}, {.kind = Kind::folder});
  }
  if (has_given_up_) stop();
  watch_new_files();
}

void LowerWatcher::watch_new_files() {
  for (const auto& [rank, files] : std::exchange(new_files_, {})) {
    for (const auto& [place, stat] : files) {
      if (file_watches_) file_watches_->add(place, stat);
    }
  }
}

void LowerWatcher::stop() {
  file_watches_.reset();
  watcher_.reset();
  watched_.clear();
  closed_.clear();
}

bool LowerWatcher::take_changes() {
  if (!watcher_) return true;
  const Watcher::Events events = watcher_->take_events();
  if (events.has_overflowed) {
    stop();
    return true;
  }
  std::set<Place> unwatched;
  for (const Watcher::Event& event : events.in_order) {
    const auto found = watched_.find(event.watch);
    if (found == watched_.end()) continue;
    Place place{found->second.place.layer, join(found->second.place.path, event.name)};
    if (event.ends_watch) watched_.erase(found);
    if (closed_.erase(place) > 0 || event.is_name_change) unwatched.insert(std::move(place));
  }
  for (const Place& place : unwatched) {
    try {
      add(place, trees_[place.layer]->stat(place.path));
    } catch (const std::system_error&) {
      has_given_up_ = true;
    }
  }
  if (has_given_up_) stop();
  watch_new_files();
  const bool has_saved_files = file_watches_ && !file_watches_->take_saved().empty();
  return has_saved_files || !events.in_order.empty();
}

void LowerWatcher::add(const Place& place, const Stat& stat) {
  if (!CountedWatch::has_room()) has_given_up_ = true;
  if (has_given_up_) return;
  // Git's objects often have several names, but they are read-only.
  const bool is_writable = (stat.mode & (S_IWUSR | S_IWGRP | S_IWOTH)) != 0;
  try {
    if (stat.kind == Kind::folder) add_folder(place);
    if (stat.kind == Kind::file && stat.links > 1 && is_writable) add_linked_file(place);
    if (stat.kind == Kind::file && stat.links == 1 && is_writable)
      new_files_[FileWatches::rank_of(place.path)].emplace_back(place, stat);
  } catch (const std::system_error& failure) {
    // The folder above a path that has just gone reports that.
    const int code = failure.code().value();
    if (code != ENOENT && code != ENOTDIR && code != ELOOP) has_given_up_ = true;
  }
}

void LowerWatcher::add_folder(const Place& place) {
  const ReadOnlyTree& tree = *trees_[place.layer];
  const Fd folder = tree.open_folder(place.path);
  // The watch comes first, so that no change falls between it and the listing.
  const auto id = watcher_ ? watcher_->watch_folder(folder) : std::nullopt;
  if (id) watched_[*id].place = place;
  // A folder that can be read but not entered takes a watch, yet what it holds cannot have one.
  if (::faccessat(folder.get(), ".", X_OK, 0) != 0) {
    closed_.insert(place);
  } else if (id) {
    for (const auto& [name, stat] : tree.children(place.path)) {
      add({place.layer, join(place.path, name)}, stat);
    }
  } else {
    has_given_up_ = true;
  }
}

void LowerWatcher::add_linked_file(const Place& place) {
  const Fd folder = trees_[place.layer]->open_folder(parent_of(place.path));
  const std::string name(name_of(place.path));
  if (const auto id = watcher_ ? watcher_->watch_writes(folder, name) : std::nullopt) {
    watched_[*id].place = place;
  } else if (::faccessat(folder.get(), name.c_str(), R_OK, 0) == 0) {
    has_given_up_ = true;
  }
}

}  // namespace galley::sandbox
