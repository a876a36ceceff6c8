#include "changes/reversal/reversals.hpp"

#include <fmt/core.h>

#include "changes/landing/journal.hpp"

namespace galley::changes {
namespace {

std::optional<Reversal> first_of(std::vector<Reversal> found) {
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

}  // namespace

std::int64_t Reversals::insert(const Reversal& reversal, const KeptFiles& files) {
  std::uint64_t bytes = 0;
  bool has_output = false;
  for (const auto& [place, file] : files) {
    bytes += file.base.size + file.proposed.size;
    has_output = has_output || file.role == Role::output;
  }
  const std::int64_t id = database_.integer(
      "INSERT INTO reversals (draft, kind, batch, session, time, is_displaced, checkpoint_before, "
      "bytes, has_output) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
      {draft_id_, static_cast<std::int64_t>(reversal.kind), reversal.batch, reversal.session,
       now().time_since_epoch().count(), std::int64_t{reversal.is_displaced},
       reversal.checkpoint_before, static_cast<std::int64_t>(bytes), std::int64_t{has_output}});
  for (const auto& [place, file] : files) {
    database_.run(
        "INSERT INTO reversal_files VALUES (?, ?, ?, ?, ?, ?)",
        {id, static_cast<std::int64_t>(place.layer), place.path,
         static_cast<std::int64_t>(file.role), to_string(file.base), to_string(file.proposed)});
  }
  return id;
}

std::int64_t Reversals::add(const Reversal& reversal, const KeptFiles& files) {
  std::int64_t id = 0;
  database_.transaction([&] { id = insert(reversal, files); });
  return id;
}

std::vector<std::int64_t> Reversals::add_all(const Reversal& reversal,
                                             const std::vector<KeptFiles>& changes) {
  std::vector<std::int64_t> ids;
  if (changes.empty()) return ids;
  database_.transaction([&] {
    for (const KeptFiles& files : changes) {
      ids.push_back(insert(reversal, files));
    }
  });
  return ids;
}

void Reversals::set_checkpoint_after(std::int64_t id, std::int64_t checkpoint) {
  database_.run("UPDATE reversals SET checkpoint_after = ? WHERE id = ?", {checkpoint, id});
}

void Reversals::reduce_to_undo(std::int64_t id) {
  drop_files(id);
  database_.run("UPDATE reversals SET kind = 1, session = '' WHERE id = ?", {id});
}

void Reversals::drop_files(std::int64_t id) {
  database_.run("DELETE FROM reversal_files WHERE reversal = ?", {id});
  database_.run("UPDATE reversals SET bytes = 0, has_output = 0 WHERE id = ?", {id});
}

/// The rows stay, since a fork may still have a pinned note about one.
void Reversals::mark_taken_back(const std::vector<std::int64_t>& ids) {
  database_.transaction([&] {
    for (const std::int64_t id : ids) {
      drop_files(id);
      database_.run("UPDATE reversals SET is_taken_back = 1 WHERE id = ?", {id});
    }
  });
}

std::vector<Reversal> Reversals::select(std::string_view rest, store::Values values) {
  const std::string sql = fmt::format(
      "SELECT id, kind, batch, session, is_displaced, checkpoint_before, checkpoint_after, "
      "is_incomplete, time FROM reversals WHERE draft = ?1 AND is_taken_back = 0 AND {}",
      rest);
  std::vector<Reversal> found;
  database_.query(sql.c_str(), values, [&](const store::Row& row) {
    found.push_back({row.integer(0), static_cast<ReversalKind>(row.integer(1)), row.text(2),
                     row.text(3), row.integer(4) != 0, row.integer(5), row.integer(6),
                     row.integer(7) != 0, Time(std::chrono::nanoseconds(row.integer(8)))});
  });
  return found;
}

std::optional<Reversal> Reversals::next_to_redo(const std::string& session) {
  return first_of(
      select(R"(kind IN (1, 2) AND ((kind = 2 AND session = ?2) OR (kind = 1 AND EXISTS (
      SELECT 1 FROM steps WHERE reversal != 0 AND reversal = reversals.id AND undone = 1)))
    ORDER BY id DESC LIMIT 1)",
             {draft_id_, session}));
}

std::optional<Reversal> Reversals::next_without_files(const std::string& session) {
  return first_of(
      select("kind = 2 AND session = ?2 AND checkpoint_before = 0 ORDER BY id DESC LIMIT 1",
             {draft_id_, session}));
}

std::vector<Reversal> Reversals::rejections() {
  return select("kind = 0 ORDER BY is_displaced, iif(is_displaced, id, -id)", {draft_id_});
}

bool Reversals::has_rejections() {
  return !select("kind = 0 LIMIT 1", {draft_id_}).empty();
}

std::vector<Reversal> Reversals::undos_between(Time start, Time end) {
  return select("kind = 1 AND time BETWEEN ?2 AND ?3 ORDER BY id DESC",
                {draft_id_, start.time_since_epoch().count(), end.time_since_epoch().count()});
}

KeptFiles Reversals::files_of(std::int64_t id) {
  KeptFiles files;
  database_.query("SELECT layer, path, base, proposed, role FROM reversal_files WHERE reversal = ?",
                  {id}, [&](const store::Row& row) {
                    const Place place{static_cast<size_t>(row.integer(0)), row.text(1)};
                    files[place] = {parse_version(row.text(2)), parse_version(row.text(3)),
                                    parse_role(row.integer(4))};
                  });
  return files;
}

bool Reversals::is_taken_back(std::int64_t id) {
  return database_.integer("SELECT is_taken_back FROM reversals WHERE id = ?", {id}) != 0;
}

bool Reversals::prune() {
  const std::int64_t changes_before = database_.integer("SELECT total_changes()");
  const Time expiry = now() - journal_age_limit;
  database_.run("DELETE FROM reversals WHERE draft = ? AND is_taken_back = 0 AND time < ?",
                {draft_id_, expiry.time_since_epoch().count()});
  shrink();
  return database_.integer("SELECT total_changes()") != changes_before;
}

/// Ignored output goes first, so that it cannot crowd out the agent's or the user's edits.
void Reversals::shrink() {
  constexpr const char* older = R"(bytes > 0 AND batch !=
    (SELECT batch FROM reversals WHERE draft = ?1 AND bytes > 0 ORDER BY id DESC LIMIT 1))";
  const std::string total = fmt::format(
      "SELECT total(bytes) FROM reversals WHERE draft = ?1 AND is_taken_back = 0 AND {}", older);
  std::int64_t size = database_.integer(total.c_str(), {draft_id_});
  if (size <= journal_size_limit) return;
  for (const Reversal& reversal :
       select(fmt::format("{} ORDER BY has_output DESC, id", older), {draft_id_})) {
    if (size <= journal_size_limit) return;
    size -= database_.integer("SELECT bytes FROM reversals WHERE id = ?", {reversal.id});
    drop_files(reversal.id);
    database_.run(reversal.kind == ReversalKind::rejection
                      ? "DELETE FROM reversals WHERE id = ?"
                      : "UPDATE reversals SET is_incomplete = 1 WHERE id = ?",
                  {reversal.id});
  }
}

}  // namespace galley::changes
