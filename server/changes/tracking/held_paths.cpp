#include "changes/tracking/held_paths.hpp"

#include <algorithm>

#include "galley/sandbox/paths.hpp"

namespace galley::changes {

void HeldPaths::update() {
  if (!source_) return;
  sandbox::OpenPaths paths = source_();
  written_.clear();
  for (const std::string& path : paths.written) {
    if (auto place = sandbox::locate(backend_.layers(), path)) written_.insert(std::move(*place));
  }
  const Time since = std::exchange(last_update_, now()) - sandbox::clock_tick;
  std::map<Place, Held> places;
  for (const std::string& path : paths.open) {
    Place place = sandbox::locate(backend_.layers(), path).value_or(Place{});
    for (; !place.path.empty() && !places.contains(place); place = parent_of(place)) {
      const auto known = places_.find(place);
      places[place] = known != places_.end()
                          ? known->second
                          : Held{backend_.real(place.layer).stat(place.path).inode, since};
    }
  }
  note_closed(places);
  places_ = std::move(places);
  if (!is_overlay() || paths.watched_inodes == watched_inodes_) return;
  // Only the snapshot could say which path an ended watch was on, and it does not cover all.
  if (!std::ranges::includes(paths.watched_inodes, watched_inodes_)) outdated_.insert(Place{});
  watched_inodes_ = std::move(paths.watched_inodes);
  hold_watched();
}

void HeldPaths::note_closed(const std::map<Place, Held>& still_open) {
  if (!is_overlay()) return;
  for (const auto& [place, held] : places_) {
    if (still_open.contains(place)) continue;
    const sandbox::Stat real = backend_.real(place.layer).stat(place.path);
    if (real.kind == Kind::absent || real.changed >= held.since) outdated_.insert(place);
  }
}

std::vector<Place> HeldPaths::open_places() const {
  const auto places = std::views::keys(places_);
  return {places.begin(), places.end()};
}

void HeldPaths::hold_watched() {
  std::map<Place, sandbox::Fd> holds;
  const auto hold = [&](const Place& place, const FileState& state) {
    if (!watched_inodes_.contains(state.stat.inode) || sandbox::dot_git_prefix(place.path)) return;
    if (auto kept = holds_.extract(place)) {
      holds.insert(std::move(kept));
    } else if (backend_.view(place.layer).stat(place.path).kind == state.stat.kind) {
      holds[place] =
          sandbox::hold_path(backend_.view(place.layer).open_folder(parent_of(place).path),
                             std::string(sandbox::name_of(place.path)));
    }
  };
  if (!watched_inodes_.empty()) user_files_.snapshot().for_each(hold);
  for (const auto& [place, difference] : user_files_.differences()) {
    if (!holds.contains(place)) hold(place, difference.before);
  }
  holds_ = std::move(holds);
}

void HeldPaths::let_go(const Place& place) {
  const auto children = below(holds_, place);
  holds_.erase(children.begin(), children.end());
  holds_.erase(place);
}

/// A watch has the number of the real file, unless the overlay has given the path one of its own.
bool HeldPaths::is_watched(const Place& place) const {
  if (watched_inodes_.empty()) return false;
  return holds_.contains(place) || !below(holds_, place).empty() ||
         watched_inodes_.contains(backend_.view(place.layer).stat(place.path).inode) ||
         watched_inodes_.contains(backend_.real(place.layer).stat(place.path).inode);
}

bool HeldPaths::is_in_use(const Place& place) const {
  return places_.contains(place) || is_in_replaced_folder(place) || is_watched(place);
}

bool HeldPaths::is_in_watched_folder(Place place) const {
  if (watched_inodes_.empty()) return false;
  place = parent_of(place);
  return is_watched(place) || (!place.path.empty() && is_in_watched_folder(place));
}

bool HeldPaths::is_in_replaced_folder(Place place) const {
  if (!is_overlay()) return false;
  while (!places_.empty() && !(place = parent_of(place)).path.empty()) {
    const auto held = places_.find(place);
    if (held != places_.end() &&
        held->second.inode != backend_.real(place.layer).stat(place.path).inode)
      return true;
  }
  return false;
}

std::vector<Place> HeldPaths::outdated_files() const {
  std::vector<Place> outdated;
  if (!is_overlay()) return outdated;
  for (const auto& [place, held] : places_) {
    const sandbox::Stat shown = backend_.view(place.layer).stat(place.path);
    const sandbox::Stat real = backend_.real(place.layer).stat(place.path);
    if (shown.kind == Kind::file && real.kind == Kind::file &&
        (shown.modified != real.modified || shown.changed != real.changed)) {
      outdated.push_back(place);
    }
  }
  return outdated;
}

}  // namespace galley::changes
