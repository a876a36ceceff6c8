#include "session/stored/session_store.hpp"

#include <fmt/chrono.h>

#include <filesystem>
#include <utility>

#include "base/text.hpp"
#include "changes/draft_lock.hpp"
#include "changes/draft_storage.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::session {
namespace {

constexpr size_t title_limit = 80;

std::vector<SessionRecord> select(store::Database& database, std::string_view rest,
                                  store::Values values) {
  const std::string sql = fmt::format(
      "SELECT id, draft, folder, title, updated, mode, model, parent, is_side_chat, is_minor, "
      "reviewed_mode, id IN (SELECT session FROM attempts WHERE NOT is_picked) AS is_unpicked "
      "FROM sessions WHERE {}",
      rest);
  std::vector<SessionRecord> found;
  database.query(sql.c_str(), values, [&](const store::Row& row) {
    found.push_back({row.text(0), row.text(1), row.text(2), row.text(3),
                     changes::Time(std::chrono::nanoseconds(row.integer(4))),
                     policy::parse_mode(row.text(5)).value_or(policy::Mode::ask), row.text(6),
                     row.text(7), row.integer(8) != 0, row.integer(9) != 0,
                     policy::parse_mode(row.text(10)).value_or(policy::Mode::ask),
                     row.integer(11) != 0});
  });
  return found;
}

std::optional<SessionRecord> select_latest(store::Database& database, std::string_view condition,
                                           store::Values values) {
  auto found = select(database,
                      fmt::format("{} ORDER BY is_minor, updated DESC LIMIT 1", condition), values);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::string as_title(std::string_view text) {
  text = trim(text);
  return shorten(to_utf8(trim(first_line_of(text))), title_limit);
}

}  // namespace

std::string iso_time(changes::Time time) {
  return fmt::format(
      "{:%FT%T}Z",
      fmt::gmtime(std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count()));
}

SessionRecord fork_of(SessionRecord parent, bool is_side_chat) {
  SessionRecord fork = std::move(parent);
  fork.parent = std::exchange(fork.id, random_id());
  fork.is_side_chat = fork.is_minor = fork.is_side_chat || is_side_chat;
  fork.title.insert(0, fork.is_side_chat ? "Side chat: " : "Fork: ");
  return fork;
}

void save_session(store::Database& database, const SessionRecord& record) {
  database.run(
      "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) "
      "ON CONFLICT DO UPDATE SET folder = ?3, updated = ?5, model = ?7, is_minor = ?10",
      {record.id, record.draft_id, record.folder, as_title(record.title),
       changes::now().time_since_epoch().count(), policy::info_of(record.mode).id, record.model,
       record.parent, std::int64_t{record.is_side_chat}, std::int64_t{record.is_minor},
       policy::info_of(record.reviewed_mode).id});
}

void save_fork(store::Database& database, const SessionRecord& record) {
  database.transaction([&] {
    save_session(database, record);
    database.run(
        "INSERT INTO events (session, time, kind, data) SELECT ?, time, kind, data FROM events "
        "WHERE session = ? AND rewind IS NULL ORDER BY id",
        {record.id, record.parent});
    database.run(
        "INSERT INTO session_approvals (session, kind, value) SELECT ?, kind, value "
        "FROM session_approvals WHERE session = ? ORDER BY id",
        {record.id, record.parent});
    database.run(
        "INSERT INTO session_categories SELECT ?, name, chosen, configured "
        "FROM session_categories WHERE session = ?",
        {record.id, record.parent});
  });
}

void rename_session(store::Database& database, const std::string& id, std::string_view title) {
  if (trim(title).empty()) throw Error("The title is empty.");
  database.run("UPDATE sessions SET title = ? WHERE id = ?", {as_title(title), id});
}

void delete_session(store::Database& database, const SessionRecord& record, bool is_draft_ours) {
  if (!is_draft_ours) changes::finish_landings(database, record.draft_id);
  const sandbox::Fd lock =
      is_draft_ours ? sandbox::Fd() : changes::lock_draft(database, record.draft_id);
  database.transaction([&] {
    database.run("DELETE FROM sessions WHERE id = ?", {record.id});
    // After a kill, the next session finishes the job.
    database.run("UPDATE drafts SET needs_tidying = 1 WHERE id = ?", {record.draft_id});
  });
  sandbox::Tree(database.folder())
      .remove_all(sandbox::relative_to(documents_folder(database, record), database.folder()));
  if (!is_draft_ours) changes::delete_draft_if_unused(database, record.draft_id);
}

bool is_stored(store::Database& database, const std::string& id) {
  return select_latest(database, "id = ?", {id}).has_value();
}

SessionRecord find_session(store::Database& database, const std::string& id) {
  if (auto found = select_latest(database, "id = ?", {id})) return *std::move(found);
  throw UnknownSession(shorten(id, title_limit));
}

std::optional<SessionRecord> latest_session(store::Database& database, const std::string& folder) {
  auto found = select_latest(database, "folder = ? AND NOT is_unpicked", {folder});
  if (found || folder == "/") return found;
  return latest_session(database, std::string(sandbox::parent_of(folder)));
}

std::vector<Listing> list_sessions(store::Database& database, const std::string& folder) {
  std::vector<Listing> listings;
  for (const SessionRecord& record :
       select(database, "?1 IN ('', folder) ORDER BY updated DESC", {folder})) {
    listings.push_back({record, count_waiting_files(database, record),
                        changes::is_draft_locked(database, record.draft_id)});
  }
  return listings;
}

std::vector<std::string> stored_roots(store::Database& database, const SessionRecord& record) {
  std::vector<std::string> roots = {record.folder};
  database.query("SELECT path FROM layers WHERE draft = ? AND NOT is_git_folder ORDER BY position",
                 {record.draft_id}, [&](const store::Row& row) {
                   if (std::filesystem::exists(row.text(0))) roots.push_back(row.text(0));
                 });
  return roots;
}

bool is_last_user(store::Database& database, const SessionRecord& record) {
  return database.integer("SELECT count(*) FROM sessions WHERE draft = ?", {record.draft_id}) == 1;
}

size_t count_waiting_files(store::Database& database, const SessionRecord& record) {
  size_t count = 0;
  // What has landed in an unsaved buffer waits again if the editor quits without saving.
  database.query(R"(SELECT base, proposed FROM entries WHERE draft = ? AND (base != proposed OR
      (beneath_buffer != '' AND proposed NOT IN (beneath_buffer, with_unsaved_lines))))",
                 {record.draft_id}, [&](const store::Row& row) {
                   // Folders and ignored output have no content.
                   if (!changes::parse_version(row.text(0)).blob.empty() ||
                       !changes::parse_version(row.text(1)).blob.empty())
                     ++count;
                 });
  return count;
}

std::optional<SessionRecord> other_with_changes(store::Database& database,
                                                const SessionRecord& record) {
  for (const Listing& other : list_sessions(database, record.folder)) {
    if (other.record.is_unpicked_attempt) continue;
    if (other.record.draft_id != record.draft_id && other.waiting_files > 0) return other.record;
  }
  return std::nullopt;
}

std::optional<SessionRecord> other_with_landing(store::Database& database,
                                                const SessionRecord& record) {
  return select_latest(database, R"(folder = ? AND draft != ? AND EXISTS (
      SELECT 1 FROM landings JOIN steps ON landing = landings.id
      WHERE draft = sessions.draft AND batch != '' AND NOT undone))",
                       {record.folder, record.draft_id});
}

std::optional<SessionRecord> other_with_rejection(store::Database& database,
                                                  const SessionRecord& record) {
  return select_latest(database, R"(folder = ? AND draft != ? AND EXISTS (
      SELECT 1 FROM reversals WHERE draft = sessions.draft AND is_taken_back = 0 AND kind = 0))",
                       {record.folder, record.draft_id});
}

std::optional<SessionRecord> other_with_redo(store::Database& database,
                                             const SessionRecord& record) {
  for (const Listing& other : list_sessions(database, record.folder)) {
    if (other.record.id != record.id &&
        changes::Reversals(database, other.record.draft_id).next_to_redo(other.record.id))
      return other.record;
  }
  return std::nullopt;
}

std::string documents_folder(const store::Database& database, const SessionRecord& record) {
  return sandbox::join(changes::folder_of_draft(database, record.draft_id),
                       "documents/" + record.id);
}

}  // namespace galley::session
