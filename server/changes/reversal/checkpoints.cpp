#include "changes/reversal/checkpoints.hpp"

#include <algorithm>

namespace galley::changes {

std::map<Place, PendingChange> only_in(const Checkpoint& checkpoint, const Checkpoint& other) {
  std::map<Place, PendingChange> changes = checkpoint.changes;
  std::erase_if(changes, [&](const auto& change) {
    const auto same = other.changes.find(change.first);
    return same != other.changes.end() && same->second == change.second;
  });
  return changes;
}

Checkpoint Checkpoints::snapshot(const Entries& entries) {
  Checkpoint checkpoint{
      .time = now(),
      .last_landing = database_.integer("SELECT seq FROM sqlite_sequence WHERE name = 'landings'")};
  for (const auto& [place, entry] : entries) {
    if (entry.role != Role::output && entry.is_changed())
      checkpoint.changes[place] = {entry.base, entry.proposed};
  }
  return checkpoint;
}

std::int64_t Checkpoints::add(const std::string& owner, const Entries& entries) {
  Checkpoint checkpoint = snapshot(entries);
  database_.transaction([&] {
    checkpoint.id = database_.integer(
        "INSERT INTO checkpoints (draft, owner, time, last_landing) VALUES (?, ?, ?, ?) RETURNING "
        "id",
        {draft_id_, owner, checkpoint.time.time_since_epoch().count(), checkpoint.last_landing});
    for (const auto& [place, change] : checkpoint.changes) {
      database_.run("INSERT INTO checkpoint_changes VALUES (?, ?, ?, ?, ?)",
                    {checkpoint.id, static_cast<std::int64_t>(place.layer), place.path,
                     to_string(change.base), to_string(change.proposed)});
    }
  });
  return checkpoint.id;
}

Checkpoint Checkpoints::with_changes(Checkpoint checkpoint) {
  database_.query("SELECT layer, path, base, proposed FROM checkpoint_changes WHERE checkpoint = ?",
                  {checkpoint.id}, [&](const store::Row& row) {
                    const Place place{static_cast<size_t>(row.integer(0)), row.text(1)};
                    checkpoint.changes[place] = {parse_version(row.text(2)),
                                                 parse_version(row.text(3))};
                  });
  return checkpoint;
}

std::vector<CheckpointRange> Checkpoints::ranges(const std::string& owner, std::int64_t first,
                                                 const Entries& entries) {
  std::vector<Checkpoint> all;
  database_.query(
      "SELECT id, owner, time, last_landing FROM checkpoints WHERE draft = ? AND id >= ? ORDER BY "
      "id",
      {draft_id_, first}, [&](const store::Row& row) {
        all.push_back({row.integer(0), row.text(1), Time(std::chrono::nanoseconds(row.integer(2))),
                       row.integer(3)});
      });
  all.push_back(snapshot(entries));

  const auto is_own = [&](const Checkpoint& checkpoint) { return checkpoint.owner == owner; };
  std::vector<CheckpointRange> found;
  for (auto start = std::ranges::find_if(all, is_own); start != all.end();) {
    const auto end = std::find_if_not(start, all.end(), is_own);
    found.push_back({with_changes(*start), with_changes(*end)});
    start = std::find_if(end, all.end(), is_own);
  }
  std::ranges::reverse(found);
  return found;
}

void Checkpoints::disown_from(const std::string& owner, std::int64_t first, std::int64_t rewind) {
  database_.run(
      "UPDATE checkpoints SET owner = ?, rewind = ? WHERE draft = ? AND owner = ? AND id >= ?",
      {nobody, rewind, draft_id_, owner, first});
}

void Checkpoints::return_to(const std::string& owner, std::int64_t rewind) {
  database_.run("UPDATE checkpoints SET owner = ?, rewind = 0 WHERE draft = ? AND rewind = ?",
                {owner, draft_id_, rewind});
}

void Checkpoints::on_behalf_of(const std::string& owner, const Entries& entries,
                               const std::function<void()>& work) {
  const std::string latest = latest_owner();
  if (owner != latest) add(owner, entries);
  work();
  if (owner != latest) add(latest, entries);
}

std::string Checkpoints::owner_of_landing(std::int64_t landing) {
  std::string owner;
  database_.query(
      "SELECT owner FROM checkpoints WHERE draft = ? AND last_landing < ? ORDER BY id DESC LIMIT 1",
      {draft_id_, landing}, [&](const store::Row& row) { owner = row.text(0); });
  return owner;
}

std::string Checkpoints::latest_owner() {
  std::string owner;
  database_.query("SELECT owner FROM checkpoints WHERE draft = ? ORDER BY id DESC LIMIT 1",
                  {draft_id_}, [&](const store::Row& row) { owner = row.text(0); });
  return owner;
}

bool Checkpoints::has_several_owners() {
  return database_.integer("SELECT count(DISTINCT owner) FROM checkpoints WHERE draft = ?",
                           {draft_id_}) > 1;
}

std::string Checkpoints::author_of(const FileChange& file) {
  constexpr const char* sql = R"(
    SELECT owner FROM checkpoints WHERE draft = ?1 AND owner != '' AND id < coalesce((
      SELECT min(id) FROM checkpoints JOIN checkpoint_changes ON checkpoint = id
      WHERE draft = ?1 AND layer = ?2 AND path = ?3 AND proposed = ?4), id + 1)
    ORDER BY id DESC LIMIT 1)";
  std::string owner;
  database_.query(sql,
                  {draft_id_, static_cast<std::int64_t>(file.place.layer), file.place.path,
                   to_string(file.after)},
                  [&](const store::Row& row) { owner = row.text(0); });
  return owner;
}

}  // namespace galley::changes
