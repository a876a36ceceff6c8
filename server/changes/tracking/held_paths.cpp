#include "changes/tracking/held_paths.hpp"

namespace galley::changes {

void HeldPaths::update() {
  if (!source_) return;
  std::map<Place, std::uint64_t> places;
  for (const std::string& path : source_()) {
    Place place = sandbox::locate(backend_.layers(), path).value_or(Place{});
    for (; !place.path.empty() && !places.contains(place); place = parent_of(place)) {
      const auto known = places_.find(place);
      places[place] = known != places_.end() ? known->second
                                             : backend_.real(place.layer).stat(place.path).inode;
    }
  }
  places_ = std::move(places);
}

bool HeldPaths::is_in_use(const Place& place) const {
  return places_.contains(place) || is_in_replaced_folder(place);
}

bool HeldPaths::is_in_replaced_folder(Place place) const {
  if (!is_overlay()) return false;
  while (!places_.empty() && !(place = parent_of(place)).path.empty()) {
    const auto held = places_.find(place);
    if (held != places_.end() && held->second != backend_.real(place.layer).stat(place.path).inode)
      return true;
  }
  return false;
}

std::vector<Place> HeldPaths::outdated_files() const {
  std::vector<Place> outdated;
  if (!is_overlay()) return outdated;
  for (const auto& [place, inode] : places_) {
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
