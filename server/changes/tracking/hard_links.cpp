#include "changes/tracking/hard_links.hpp"

namespace galley::changes {

bool edits_linked_file(const Entry& entry) {
  return entry.role == Role::ordinary && entry.real.stat.links > 1 && entry.base.is_file() &&
         entry.proposed.is_file() && !entry.beneath_buffer;
}

std::vector<Place> linked_places(const Entries& entries, const Place& place) {
  std::vector<Place> linked;
  const auto own = entries.find(place);
  if (own == entries.end() || !edits_linked_file(own->second)) return linked;
  const Entry& entry = own->second;
  for (const auto& [other_place, other] : entries) {
    const bool is_same_file =
        other_place.layer == place.layer && other.real.stat.inode == entry.real.stat.inode;
    if (is_same_file && other_place != place && edits_linked_file(other) &&
        other.base == entry.base && other.proposed == entry.proposed)
      linked.push_back(other_place);
  }
  return linked;
}

std::map<Place, Place> outdated_links(const Entries& entries,
                                      const std::map<Place, Version>& edited,
                                      const UserFiles& user_files) {
  std::map<std::pair<size_t, std::uint64_t>, Place> by_inode;
  for (const auto& [place, previous] : edited) {
    const auto entry = entries.find(place);
    if (entry == entries.end() || !edits_linked_file(entry->second) || entry->second.raced)
      continue;
    if (entry->second.base == entry->second.real.version)
      by_inode.try_emplace({place.layer, entry->second.real.stat.inode}, place);
  }
  std::map<Place, Place> outdated;
  if (by_inode.empty()) return outdated;
  user_files.for_each([&](const Place& place, const FileState& state) {
    const auto source = by_inode.find({place.layer, state.stat.inode});
    if (source == by_inode.end() || state.stat.kind != Kind::file || edited.contains(place)) return;
    // A name that the agent has given other content is a file of its own from then on.
    const auto own = entries.find(place);
    if (own == entries.end() || !own->second.is_changed() ||
        own->second.proposed == edited.at(source->second))
      outdated[place] = source->second;
  });
  return outdated;
}

}  // namespace galley::changes
