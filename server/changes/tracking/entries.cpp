#include "changes/tracking/entries.hpp"

#include <algorithm>

namespace galley::changes {
namespace {

/// The bits of the `raced` column.
constexpr std::int64_t raced_bit = 1;
constexpr std::int64_t torn_bit = 2;

}  // namespace

bool is_too_deep(const Place& place) {
  return std::ranges::count(place.path, '/') > depth_limit;
}

bool holds_pinned(const Entries& entries, const Place& place) {
  const auto own = entries.find(place);
  if (own != entries.end() && own->second.pinned) return true;
  return std::ranges::any_of(below(entries, place),
                             [](const auto& entry) { return entry.second.pinned; });
}

Entries EntryTable::load(const std::vector<sandbox::Layer>& layers) {
  Entries entries;
  database_.query(
      "SELECT layer, path, base, proposed, role, row_path, since, raced, pinned, by_command, "
      "beneath_buffer, needs_answer, inode, changed, with_unsaved_lines "
      "FROM entries WHERE draft = ?",
      {draft_id_}, [&](const store::Row& row) {
        const Place place{static_cast<size_t>(row.integer(0)), row.text(1)};
        if (layers.at(place.layer).is_missing) return;
        saved_[place] = {.base = parse_version(row.text(2)),
                         .proposed = parse_version(row.text(3)),
                         .role = parse_role(row.integer(4)),
                         .group = row.text(5),
                         .since = Time(Time::duration(row.integer(6))),
                         .raced = (row.integer(7) & raced_bit) != 0,
                         .torn = (row.integer(7) & torn_bit) != 0,
                         .pinned = row.integer(8) != 0,
                         .by_command = row.integer(9) != 0,
                         .needs_answer = row.integer(11) != 0,
                         .last_seen = {static_cast<std::uint64_t>(row.integer(12)),
                                       Time(Time::duration(row.integer(13)))}};
        if (!row.text(10).empty()) saved_[place].beneath_buffer = parse_version(row.text(10));
        if (!row.text(14).empty()) saved_[place].with_unsaved_lines = parse_version(row.text(14));
        entries[place] = Entry{saved_[place]};
      });
  return entries;
}

Time EntryTable::load_last_sync() {
  return Time(
      Time::duration(database_.integer("SELECT horizon FROM drafts WHERE id = ?", {draft_id_})));
}

void EntryTable::save_last_sync(Time last_sync) {
  database_.run("UPDATE drafts SET horizon = ? WHERE id = ?",
                {last_sync.time_since_epoch().count(), draft_id_});
}

std::string EntryTable::load_boot() {
  std::string boot;
  database_.query("SELECT boot FROM drafts WHERE id = ?", {draft_id_},
                  [&](const store::Row& row) { boot = row.text(0); });
  return boot;
}

void EntryTable::save_boot(const std::string& boot_id) {
  database_.run("UPDATE drafts SET boot = ?1 WHERE id = ?2 AND boot != ?1", {boot_id, draft_id_});
}

std::string EntryTable::exchange_branch(size_t layer, const std::string& branch) {
  const auto position = static_cast<std::int64_t>(layer);
  std::string old;
  database_.query("SELECT branch FROM layers WHERE draft = ? AND position = ?",
                  {draft_id_, position}, [&](const store::Row& row) { old = row.text(0); });
  if (old != branch)
    database_.run("UPDATE layers SET branch = ? WHERE draft = ? AND position = ?",
                  {branch, draft_id_, position});
  return old;
}

void EntryTable::write(const Place& place, const Record& record) {
  database_.run(
      "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {draft_id_, static_cast<std::int64_t>(place.layer), place.path, to_string(record.base),
       to_string(record.proposed), static_cast<std::int64_t>(record.role), record.group,
       record.since.time_since_epoch().count(),
       (record.raced ? raced_bit : 0) | (record.torn ? torn_bit : 0), std::int64_t{record.pinned},
       std::int64_t{record.by_command},
       record.beneath_buffer ? to_string(*record.beneath_buffer) : std::string(),
       std::int64_t{record.needs_answer}, static_cast<std::int64_t>(record.last_seen.inode),
       record.last_seen.changed.time_since_epoch().count(),
       record.with_unsaved_lines ? to_string(*record.with_unsaved_lines) : std::string()});
}

void EntryTable::save(const Entries& entries, Time last_sync) {
  std::vector<Place> written;
  database_.transaction([&] {
    for (const auto& [place, record] : saved_) {
      if (entries.contains(place)) continue;
      database_.run("DELETE FROM entries WHERE draft = ? AND layer = ? AND path = ?",
                    {draft_id_, static_cast<std::int64_t>(place.layer), place.path});
    }
    for (const auto& [place, entry] : entries) {
      const auto saved = saved_.find(place);
      if (saved != saved_.end() && saved->second == entry) continue;
      write(place, entry);
      written.push_back(place);
    }
    save_last_sync(last_sync);
  });
  std::erase_if(saved_, [&](const auto& saved) { return !entries.contains(saved.first); });
  for (const Place& place : written) {
    saved_[place] = static_cast<const Record&>(entries.at(place));
  }
}

}  // namespace galley::changes
