#include "galley/sandbox/file_watches.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <stdexcept>
#include <string>

#include "galley/sandbox/paths.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

/// Making this many watches takes some tens of milliseconds.
constexpr size_t watched_files_limit = 10'000;
/// Each of these costs a `stat` before every command.
constexpr size_t polled_files_limit = 32;
/// Linux stores a page within half a minute by default, and within ten when it saves power.
constexpr auto longest_unstored_page = std::chrono::minutes(15);

std::atomic<size_t> watched_files_of_process = 0;

}  // namespace

FileWatches::~FileWatches() {
  watched_files_of_process -= files_.size();
}

bool FileWatches::has_room() const {
  static const size_t limit_of_process = Watcher::share_of_watches() / 2;
  return files_.size() < watched_files_limit && watched_files_of_process < limit_of_process;
}

size_t FileWatches::rank_of(std::string_view path) {
  constexpr std::array<std::string_view, 6> folders_of_tools = {
      ".git", "build", "node_modules", "site-packages", "target", "vendor"};
  size_t rank = 0;
  for (const std::string_view name : components(path)) {
    if (std::ranges::count(folders_of_tools, name) > 0) ++rank;
  }
  return rank;
}

void FileWatches::add(const Place& place, const Stat& stat) {
  const auto known = files_.find(place);
  if (known == files_.end() || known->second.stat.inode != stat.inode) watch(place, stat);
}

void FileWatches::watch(const Place& place, const Stat& stat) {
  remove(place);
  // Git's objects and many caches are read-only.
  const bool is_writable = (stat.mode & (S_IWUSR | S_IWGRP | S_IWOTH)) != 0;
  if (stat.kind != Kind::file || !is_writable || !has_room()) return;
  Fd folder;
  try {
    folder = trees_(place.layer).open_folder(parent_of(place.path));
  } catch (const std::runtime_error&) {
    // The folder has just gone, which the one above it reports, or nobody may enter it.
    return;
  }
  if (!watcher_) watcher_.emplace();
  const std::string name(name_of(place.path));
  const auto id = maps_ == Maps::heard ? watcher_->watch_openings(folder, name)
                                       : watcher_->watch_writes(folder, name);
  if (!id) return;
  files_[place] = {stat, *id, stat.changed};
  ++watched_files_of_process;
  watched_[*id].insert(place);
  newly_watched_.insert(place);
  if (maps_ == Maps::heard) poll(place, stat.changed);
}

void FileWatches::poll(const Place& place, Time last_used) {
  const auto file = files_.find(place);
  if (file == files_.end()) return;
  polled_.erase({std::exchange(file->second.last_used, last_used), place});
  polled_.emplace(last_used, place);
  if (polled_.size() > polled_files_limit) polled_.erase(polled_.begin());
}

void FileWatches::remove(const Place& place) {
  const auto file = files_.extract(place);
  if (!file) return;
  --watched_files_of_process;
  polled_.erase({file.mapped().last_used, place});
  newly_watched_.erase(place);
  const Watcher::Id id = file.mapped().watch;
  watched_.at(id).erase(place);
  if (!watched_.at(id).empty()) return;
  watched_.erase(id);
  if (watcher_) watcher_->remove(id);
}

/// Returns each file that needs a look, also those that have raised no event.
std::map<Place, FileWatches::Heard> FileWatches::take_events() {
  const Watcher::Events events = watcher_ ? watcher_->take_events() : Watcher::Events();
  std::map<Place, Heard> heard;
  for (const Watcher::Event& event : events.in_order) {
    const auto found = watched_.find(event.watch);
    if (found == watched_.end()) continue;
    for (const Place& place : found->second) {
      Heard& own = heard[place];
      if (event.is_opening) ++own.openings;
      if (event.ends_reading && own.openings > 0) --own.openings;
      if (!event.is_opening && !event.ends_reading) own.has_changed = true;
    }
  }
  for (const auto& [last_used, place] : polled_) {
    heard.try_emplace(place);
  }
  for (const Place& place : std::exchange(newly_watched_, {})) {
    heard.try_emplace(place);
  }
  if (!events.has_overflowed) return heard;
  for (const auto& [place, file] : files_) {
    heard.try_emplace(place);
  }
  return heard;
}

std::set<Place> FileWatches::take_saved() {
  std::set<Place> saved;
  for (const auto& [place, heard] : take_events()) {
    const Stat stat = trees_(place.layer).stat(place.path);
    if (heard.has_changed || stat != files_.at(place).stat) {
      saved.insert(place);
      // Another file may have the name now, even with the same inode number.
      watch(place, stat);
    }
    if (heard.openings > 0) poll(place, std::chrono::system_clock::now());
  }
  return saved;
}

bool may_hide_mapped_writes(const Stat& stat) {
  return stat.kind == Kind::file && stat.size > 0 &&
         std::chrono::system_clock::now() - stat.changed < longest_unstored_page;
}

void expose_mapped_writes(const Fd& file) {
  system::start_storing_pages(file);
}

}  // namespace galley::sandbox
