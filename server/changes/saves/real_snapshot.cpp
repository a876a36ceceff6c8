#include "changes/saves/real_snapshot.hpp"

#include <algorithm>
#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// A folder's times follow its content, and a FIFO's its use.
bool is_same_file(const sandbox::Stat& left, const sandbox::Stat& right) {
  if (left.kind != Kind::folder && left.kind != Kind::special) return left == right;
  return left.kind == right.kind && left.inode == right.inode && left.mode == right.mode;
}

}  // namespace

std::vector<Difference> RealSnapshot::look(Scope scope) {
  found_.clear();
  for (const Place& folder : reported_folders(scope)) {
    // The look at a folder above it may have found it gone.
    if (folder.path.empty() || folders_.contains(folder)) compare_folder(folder, scope);
  }
  for (const Difference& difference : found_) {
    brief_names_.erase(difference.place);
  }
  return std::move(found_);
}

void RealSnapshot::look_once() {
  for (const Place& top : tops()) {
    compare_folder(top, Scope::everything);
  }
}

std::set<Place> RealSnapshot::tops() const {
  std::set<Place> folders;
  for (size_t layer = 0; layer < backend_.layers().size(); ++layer) {
    if (!backend_.layers()[layer].is_missing) folders.insert({layer, ""});
  }
  return folders;
}

/// Widens `scope` if the watcher cannot be relied on.
std::set<Place> RealSnapshot::reported_folders(Scope& scope) {
  if (!watcher_) {
    watcher_.emplace();
    scope = Scope::everything;
  }
  const sandbox::Watcher::Events events = watcher_->take_events();
  if (events.has_overflowed) scope = Scope::everything;
  if (scope == Scope::everything) return tops();
  std::set<Place> folders = unwatched_;
  for (const sandbox::Watcher::Event& event : events.in_order) {
    const auto found = watched_.find(event.watch);
    if (found == watched_.end()) continue;
    const Place& folder = *folders.insert(found->second).first;
    Place place{folder.layer, sandbox::join(folder.path, event.name)};
    if (event.is_name_change && at(place).stat.kind == Kind::absent)
      brief_names_.insert(std::move(place));
  }
  return folders;
}

std::vector<Difference> RealSnapshot::look_at(const Place& place) {
  found_.clear();
  if (is_empty()) return {};
  Place top = place;
  while (!top.path.empty() && !folders_.contains(parent_of(top))) {
    top = parent_of(top);
  }
  if (!top.path.empty())
    compare_path(top, backend_.real(top.layer).stat(top.path), Scope::reported);
  return std::move(found_);
}

bool RealSnapshot::covers(const Place& place) const {
  if (folders_.contains(parent_of(place))) return true;
  const Place parent = parent_of(place);
  return !parent.path.empty() && covers(parent) && at(parent).stat.kind != Kind::folder;
}

void RealSnapshot::compare_folder(const Place& folder, Scope scope) {
  // The watch comes first, so that no change falls between it and the listing.
  watch(folder);
  const std::vector<sandbox::Child> children = backend_.real(folder.layer).children(folder.path);
  std::vector<std::string> gone;
  for (const auto& [name, state] : folders_.at(folder).names) {
    if (!std::ranges::binary_search(children, name, {}, &sandbox::Child::name))
      gone.push_back(name);
  }
  for (const std::string& name : gone) {
    compare_path({folder.layer, sandbox::join(folder.path, name)}, {}, scope);
  }
  for (const auto& [name, stat] : children) {
    compare_path({folder.layer, sandbox::join(folder.path, name)}, stat, scope);
  }
}

void RealSnapshot::compare_path(const Place& place, const sandbox::Stat& stat, Scope scope) {
  const FileState before = at(place);
  const bool is_same = is_same_file(before.stat, stat);
  if (!is_same) {
    found_.push_back({place, before, {stat}});
    set(place, {stat});
  }
  if (stat.kind != Kind::folder) {
    remove_folder(place, true);
  } else if (is_same && scope == Scope::reported) {
    return;
  } else if (is_wanted_(place)) {
    // Another folder in its place has other content at every depth, which no event reports.
    compare_folder(place, Scope::everything);
  } else {
    remove_folder(place, false);
  }
}

void RealSnapshot::watch(const Place& folder) {
  std::optional<sandbox::Watcher::Id> id;
  try {
    if (watcher_) id = watcher_->watch_folder(backend_.real(folder.layer).open_folder(folder.path));
  } catch (const std::system_error&) {
    // The folder has just gone, or cannot be entered. It stays without a watch.
    id.reset();
  }
  const auto old = std::exchange(folders_[folder].watch, id);
  if (old != id) unwatch(folder, old);
  if (id) {
    watched_[*id] = folder;
    unwatched_.erase(folder);
  } else {
    unwatched_.insert(folder);
  }
}

void RealSnapshot::unwatch(const Place& folder, std::optional<sandbox::Watcher::Id> id) {
  const auto watch = id ? watched_.find(*id) : watched_.end();
  // A folder that has moved may already be watched at its new place.
  if (!watcher_ || watch == watched_.end() || watch->second != folder) return;
  watcher_->remove(watch->first);
  watched_.erase(watch);
}

void RealSnapshot::remove_folder(const Place& folder, bool is_gone) {
  const auto removed = folders_.extract(folder);
  if (!removed) return;
  unwatched_.erase(folder);
  unwatch(folder, removed.mapped().watch);
  for (const auto& [name, state] : removed.mapped().names) {
    const Place child{folder.layer, sandbox::join(folder.path, name)};
    if (is_gone) found_.push_back({child, state, {}});
    remove_folder(child, is_gone);
  }
}

FileState RealSnapshot::at(const Place& place) const {
  const auto folder = folders_.find(parent_of(place));
  if (folder == folders_.end()) return {};
  const auto found = folder->second.names.find(sandbox::name_of(place.path));
  return found != folder->second.names.end() ? found->second : FileState();
}

void RealSnapshot::set(const Place& place, const FileState& state) {
  std::string name(sandbox::name_of(place.path));
  if (state.stat.kind != Kind::absent) {
    folders_[parent_of(place)].names[std::move(name)] = state;
  } else if (const auto folder = folders_.find(parent_of(place)); folder != folders_.end()) {
    folder->second.names.erase(name);
  }
}

void RealSnapshot::for_each(const Visitor& visit) const {
  for (const auto& [place, folder] : folders_) {
    for (const auto& [name, state] : folder.names) {
      visit({place.layer, sandbox::join(place.path, name)}, state);
    }
  }
}

void RealSnapshot::clear() {
  for (const auto& [place, folder] : folders_) {
    unwatch(place, folder.watch);
  }
  folders_.clear();
  unwatched_.clear();
}

}  // namespace galley::changes
