#include "galley/sandbox/file_watches.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <stdexcept>

#include "galley/sandbox/paths.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

/// Making this many watches takes some tens of milliseconds.
constexpr size_t watched_files_limit = 10'000;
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

/// Also asks anew whether the file is open for writing.
void FileWatches::watch(const Place& place, const Stat& stat) {
  remove(place);
  // Git's objects and many caches are read-only.
  const bool is_writable = (stat.mode & (S_IWUSR | S_IWGRP | S_IWOTH)) != 0;
  if (stat.kind != Kind::file || !is_writable || !has_room()) return;
  Fd file;
  try {
    file = trees_(place.layer).open_file(place.path);
  } catch (const std::runtime_error&) {
    // The file has just gone, which its folder reports, or nobody may read it.
    return;
  }
  if (!watcher_) watcher_.emplace();
  const auto id = watcher_->watch_open_file(file, maps_ == Maps::heard);
  if (!id) return;
  files_[place] = {stat, *id};
  ++watched_files_of_process;
  watched_[*id].insert(place);
  newly_watched_.insert(place);
  // The watch comes first, so that no opening falls between it and this question.
  if (maps_ == Maps::heard && system::is_open_for_writing(file)) open_for_writing_.insert(place);
}

void FileWatches::remove(const Place& place) {
  const auto file = files_.extract(place);
  if (!file) return;
  --watched_files_of_process;
  open_for_writing_.erase(place);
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
  newly_watched_.insert(open_for_writing_.begin(), open_for_writing_.end());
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
    const bool is_saved = heard.has_changed || stat != files_.at(place).stat;
    if (is_saved) saved.insert(place);
    // Watching opens the file. Were a finished reading a reason for it, two drafts of one project
    // would keep each other busy.
    if (is_saved || heard.openings > 0) watch(place, stat);
  }
  return saved;
}

bool may_hide_mapped_writes(const Stat& stat) {
  return stat.kind == Kind::file && stat.size > 0 &&
         std::chrono::system_clock::now() - stat.changed < longest_unstored_page;
}

void expose_mapped_writes(const Fd& file) {
  if (system::is_open_for_writing(file)) system::store_pages(file);
}

}  // namespace galley::sandbox
