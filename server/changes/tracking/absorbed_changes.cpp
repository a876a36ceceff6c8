#include "changes/tracking/absorbed_changes.hpp"

#include <algorithm>

#include "changes/diff/merge.hpp"
#include "changes/tracking/discovery.hpp"

namespace galley::changes {

AbsorbedChanges::AbsorbedChanges(store::Database& database, std::string draft_id)
    : database_(database), draft_id_(std::move(draft_id)) {
  database_.query(
      "SELECT layer, path, base, proposed FROM absorbed_changes WHERE draft = ?", {draft_id_},
      [&](const store::Row& row) {
        const Place place{static_cast<size_t>(row.integer(0)), row.text(1)};
        paths_[place].changes.push_back({parse_version(row.text(2)), parse_version(row.text(3))});
      });
}

void AbsorbedChanges::add(const Place& place, const Change& change) {
  std::vector<Change>& changes = paths_[place].changes;
  std::erase_if(changes, [&](const Change& old) { return old.base == change.base; });
  changes.push_back(change);
  unsaved_.insert(place);
}

void AbsorbedChanges::forget(const Place& place) {
  if (paths_.erase(place) > 0) unsaved_.insert(place);
}

std::map<Place, AbsorbedChanges::Change> AbsorbedChanges::take_returned(
    const sandbox::DraftBackend& backend, const Blobs& blobs, const Entries& entries) {
  std::map<Place, Change> returned;
  for (auto& [place, path] : paths_) {
    if (backend.layers().at(place.layer).is_missing) continue;
    const CachedStat last_look = path.real;
    update_cached(blobs, backend.real(place.layer), place.path, path.real);
    if (last_look.is_reliable && last_look.stat == path.real.stat) continue;
    const Version& real = path.real.version;
    const auto entry = entries.find(place);
    const Version shown = entry != entries.end() ? entry->second.proposed : real;
    auto found = std::ranges::find(path.changes, real, &Change::base);
    if (found == path.changes.end()) {
      found = std::ranges::find_if(path.changes, [&](const Change& change) {
        return merge(blobs, change.base, change.proposed, real).value_or(shown) != shown;
      });
    }
    if (found == path.changes.end()) continue;
    returned[place] = *found;
    path.changes.erase(found);
    unsaved_.insert(place);
  }
  std::erase_if(paths_, [](const auto& path) { return path.second.changes.empty(); });
  return returned;
}

void AbsorbedChanges::save() {
  if (unsaved_.empty()) return;
  database_.transaction([&] {
    for (const Place& place : unsaved_) {
      const auto layer = static_cast<std::int64_t>(place.layer);
      database_.run("DELETE FROM absorbed_changes WHERE draft = ? AND layer = ? AND path = ?",
                    {draft_id_, layer, place.path});
      if (!paths_.contains(place)) continue;
      for (const auto& [base, proposed] : paths_.at(place).changes) {
        database_.run("INSERT INTO absorbed_changes VALUES (?, ?, ?, ?, ?)",
                      {draft_id_, layer, place.path, to_string(base), to_string(proposed)});
      }
    }
  });
  unsaved_.clear();
}

}  // namespace galley::changes
