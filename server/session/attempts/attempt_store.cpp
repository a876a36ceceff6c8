#include "session/attempts/attempt_store.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::session {
namespace {

constexpr double stored_units_per_dollar = 1e9;

Attempt attempt_in(const store::Row& row) {
  return {.session_id = row.text(0),
          .contest = row.text(1),
          .number = static_cast<size_t>(row.integer(2)),
          .model = row.text(3),
          .ending = static_cast<AttemptEnding>(row.integer(4)),
          .failure = row.text(5),
          .duration = std::chrono::milliseconds(row.integer(6)),
          .spent = {.input = row.integer(7),
                    .output = row.integer(8),
                    .cost = static_cast<double>(row.integer(9)) / stored_units_per_dollar,
                    .priced_tokens = row.integer(10)},
          .is_picked = row.integer(11) != 0,
          .has_landed = row.integer(12) != 0};
}

std::vector<Attempt> latest_contest_where(store::Database& database, const char* condition,
                                          const std::string& value) {
  const std::string sql = fmt::format(R"(
      SELECT session, contest, number, model, ending, failure, milliseconds, input, output,
        nanodollars, priced_tokens, is_picked, EXISTS (
          SELECT 1 FROM sessions JOIN landings USING (draft) JOIN steps ON landing = landings.id
          WHERE sessions.id = attempts.session AND batch != '' AND NOT undone)
      FROM attempts WHERE contest = (
        SELECT contest FROM attempts JOIN sessions ON session = id WHERE {}
        ORDER BY attempts.rowid DESC LIMIT 1)
      ORDER BY number)",
                                      condition);
  std::vector<Attempt> found;
  database.query(sql.c_str(), {value},
                 [&](const store::Row& row) { found.push_back(attempt_in(row)); });
  return found;
}

}  // namespace

void save_attempt(store::Database& database, const Attempt& attempt) {
  database.run(R"(
      INSERT INTO attempts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, 0)
      ON CONFLICT DO UPDATE SET model = ?4, ending = ?5, failure = ?6, milliseconds = ?7,
        input = ?8, output = ?9, nanodollars = ?10, priced_tokens = ?11)",
               {attempt.session_id, attempt.contest, static_cast<std::int64_t>(attempt.number),
                attempt.model, static_cast<std::int64_t>(attempt.ending), attempt.failure,
                std::int64_t{attempt.duration.count()}, attempt.spent.input, attempt.spent.output,
                std::int64_t{std::llround(attempt.spent.cost * stored_units_per_dollar)},
                attempt.spent.priced_tokens});
}

void pick_attempt(store::Database& database, const Attempt& attempt) {
  database.transaction([&] {
    database.run("UPDATE attempts SET is_picked = (session = ?) WHERE contest = ?",
                 {attempt.session_id, attempt.contest});
    database.run("UPDATE sessions SET updated = ? WHERE id = ?",
                 {changes::now().time_since_epoch().count(), attempt.session_id});
  });
}

std::vector<Attempt> find_contest(store::Database& database, const std::string& session_id,
                                  const std::string& folder) {
  std::vector<Attempt> found;
  if (!session_id.empty()) found = latest_contest_where(database, "? IN (id, parent)", session_id);
  if (found.empty()) found = latest_contest_where(database, "folder = ?", folder);
  if (!found.empty()) return found;
  if (folder != "/") return find_contest(database, "", std::string(sandbox::parent_of(folder)));
  throw Error(
      "This folder has no attempts. Start some with galley run --attempts 3 TASK, or in a "
      "conversation with /attempts 3 TASK.");
}

const Attempt& attempt_numbered(const std::vector<Attempt>& contest, std::string_view number) {
  std::vector<size_t> numbers;
  for (const Attempt& attempt : contest) {
    if (attempt.number == parse_count(number)) return attempt;
    numbers.push_back(attempt.number);
  }
  throw Error("There is no attempt \"{}\". Give one of {}.", visible_line(shorten(number, 64)),
              fmt::join(numbers, ", "));
}

bool awaits_pick(store::Database& database, const std::string& folder) {
  std::optional<bool> awaits;
  // An attempt that has lost to a picked one does not count as work, nor does one that has failed
  // before it changed anything.
  database.query(R"(
      SELECT is_picked IS 0 FROM sessions LEFT JOIN attempts ON session = id
      WHERE folder = ? AND (is_picked IS NOT 0 OR
        contest NOT IN (SELECT contest FROM attempts WHERE is_picked) AND
        (ending != ? OR draft IN (SELECT draft FROM entries)))
      ORDER BY is_minor, updated DESC LIMIT 1)",
                 {folder, static_cast<std::int64_t>(AttemptEnding::failed)},
                 [&](const store::Row& row) { awaits = row.integer(0) != 0; });
  if (awaits || folder == "/") return awaits.value_or(false);
  return awaits_pick(database, std::string(sandbox::parent_of(folder)));
}

}  // namespace galley::session
