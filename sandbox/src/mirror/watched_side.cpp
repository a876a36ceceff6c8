#include "mirror/watched_side.hpp"

#include <system_error>
#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {

WatchedSide::WatchedSide(const Manifest& manifest, MirrorSide side, HardLinks hard_links)
    : manifest_(manifest), side_(std::move(side)), hard_links_(hard_links) {
  make_all_due();
}

void WatchedSide::make_all_due() {
  for (const auto& [path, listing] : manifest_.folders()) {
    due_.insert(due_.end(), path);
  }
}

void WatchedSide::update(const std::string& folder) {
  take_events();
  for (std::string path = folder; folders_.contains(path); path = std::string(parent_of(path))) {
    check_identity(path, side_.tree.stat(path));
  }
  // One round can make further folders due.
  Paths compared;
  for (Listings listings; !(listings = due_listings(folder, compared)).empty();) {
    compare(listings, compared);
  }
}

std::optional<std::set<std::string>> WatchedSide::take_touched() {
  return std::exchange(touched_, std::set<std::string>());
}

Comparison WatchedSide::compare_below(const std::string& folder) {
  if (manifest_.listing(folder) == nullptr) return {};
  update(folder);
  Comparison whole;
  const auto add = [&](const auto& each) {
    whole.changed.insert(each.second.changed_paths.begin(), each.second.changed_paths.end());
    if (each.second.is_locked) whole.locked.insert(each.first);
  };
  if (const auto own = differing_.find(folder); own != differing_.end()) add(*own);
  for (const auto& below : strictly_below(differing_, folder)) {
    add(below);
  }
  return whole;
}

void WatchedSide::take_events() {
  const Watcher::Events events = watcher_.take_events();
  if (events.has_overflowed) make_all_due();
  for (const Watcher::Event& event : events.in_order) {
    const auto found = watched_.find(event.watch);
    if (found == watched_.end()) continue;
    due_.insert(found->second.paths.begin(), found->second.paths.end());
  }
}

/// Returns the due folders at and below `top` that are not yet in `compared`, and adds them to it.
WatchedSide::Listings WatchedSide::due_listings(const std::string& top, Paths& compared) {
  const auto below = strictly_below(due_, top);
  std::vector<std::string> paths(below.begin(), below.end());
  if (due_.contains(top)) paths.insert(paths.begin(), top);
  Listings listings;
  for (const std::string& path : paths) {
    const auto listing = manifest_.folders().find(path);
    if (listing == manifest_.folders().end()) {
      forget(path);
    } else if (compared.insert(path).second) {
      listings.push_back(&*listing);
    }
  }
  return listings;
}

void WatchedSide::compare(const Listings& listings, const Paths& compared) {
  // The watch comes first, so that no change falls between it and the listing.
  for (const auto* listing : listings) {
    watch(listing->first);
  }
  std::vector<FolderComparison> results = compare_folders(listings, side_);
  for (const auto* listing : listings) {
    due_.erase(listing->first);
  }
  bool has_new_link = false;
  for (size_t index = 0; index < listings.size(); ++index) {
    const std::string& path = listings[index]->first;
    has_new_link = has_new_link || results[index].linked_files > folders_.at(path).linked_files;
    remember(path, std::move(results[index]));
  }
  if (!has_new_link || hard_links_ == HardLinks::ignore) return;
  // The file's older name can be in any folder.
  for (const auto& [path, listing] : manifest_.folders()) {
    if (!compared.contains(path)) due_.insert(path);
  }
}

void WatchedSide::remember(const std::string& path, FolderComparison result) {
  Folder& folder = folders_.at(path);
  folder.linked_files = result.linked_files;
  const bool polls_links = hard_links_ == HardLinks::poll && result.linked_files > 0;
  // A folder also seems empty while one above it is briefly renamed or closed.
  if (!folder.watch || polls_links || result.is_empty) due_.insert(path);
  if (result.has_unwatched_change) due_.insert(path);
  for (const auto& [name, stat] : std::exchange(result.subfolders, {})) {
    check_identity(join(path, name), stat);
  }
  replace_result(path, std::move(result));
}

void WatchedSide::replace_result(const std::string& path, FolderComparison result) {
  const auto known = differing_.extract(path);
  const FolderComparison old = known ? std::move(known.mapped()) : FolderComparison();
  const bool stays_deleted =
      old.is_empty && result.is_empty && old.changed_paths == result.changed_paths;
  if (touched_ && !stays_deleted) {
    touched_->insert(old.changed_paths.begin(), old.changed_paths.end());
    touched_->insert(result.changed_paths.begin(), result.changed_paths.end());
  }
  if (touched_ && (old.is_locked || result.is_locked)) touched_->insert(path);
  if (result.is_locked || !result.changed_paths.empty())
    differing_.emplace(path, std::move(result));
}

void WatchedSide::check_identity(const std::string& path, const Stat& stat) {
  const auto known = folders_.find(path);
  if (known == folders_.end()) return;
  Folder& folder = known->second;
  if (folder.inode == stat.inode && folder.mode == stat.mode) return;
  folder.inode = stat.inode;
  folder.mode = stat.mode;
  folder.is_watch_refused = false;
  for (const auto* listing : manifest_.listings_from(path)) {
    due_.insert(listing->first);
  }
}

/// A folder that has a watch is watched anew, since a new folder can have the old one's inode.
void WatchedSide::watch(const std::string& path) {
  const auto known = folders_.find(path);
  if (known != folders_.end() && known->second.is_watch_refused) return;
  const Stat stat = side_.tree.stat(path);
  check_identity(path, stat);
  Folder& folder = folders_.try_emplace(path, Folder{stat.inode, stat.mode}).first->second;
  std::optional<Watcher::Id> id;
  try {
    if (stat.kind == Kind::folder && (folder.watch || CountedWatch::has_room()))
      id = watcher_.watch_folder(side_.tree.open_folder(path));
    folder.is_watch_refused = stat.kind == Kind::folder && !id;
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it has just gone.
  }
  if (id == folder.watch) return;
  unwatch(path, std::exchange(folder.watch, id));
  if (id) watched_[*id].paths.insert(path);
}

void WatchedSide::unwatch(const std::string& path, std::optional<Watcher::Id> id) {
  if (!id) return;
  watched_.at(*id).paths.erase(path);
  if (!watched_.at(*id).paths.empty()) return;
  watcher_.remove(*id);
  watched_.erase(*id);
}

void WatchedSide::forget(const std::string& path) {
  if (const auto removed = folders_.extract(path)) unwatch(path, removed.mapped().watch);
  replace_result(path, {});
  due_.erase(path);
}

}  // namespace galley::sandbox
