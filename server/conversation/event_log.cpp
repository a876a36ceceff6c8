#include "conversation/event_log.hpp"

#include <limits>

#include "base/text.hpp"
#include "changes/diff/version.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::conversation {

std::int64_t EventLog::append(std::string_view kind, std::string_view data) {
  return database_.integer(
      "INSERT INTO events (session, time, kind, data) VALUES (?, ?, ?, ?) RETURNING id",
      {session_id_, changes::now().time_since_epoch().count(), kind, data});
}

void EventLog::read(const Visitor& visit) {
  read(visit, database_.integer("SELECT id FROM events WHERE session = ? AND kind = 'compacted' "
                                "AND rewind IS NULL ORDER BY id DESC LIMIT 1",
                                {session_id_}));
}

void EventLog::read_shown(const Visitor& visit) {
  read(visit, std::numeric_limits<std::int64_t>::max());
}

void EventLog::read(const Visitor& visit, std::int64_t first_whole) {
  const auto decode_row = [&](const store::Row& row) -> Event {
    const std::string kind = row.text(1);
    if (kind == told_kind && row.integer(0) < first_whole) return Said{};
    try {
      return decode(kind, row.text(2));
    } catch (const std::exception& failure) {
      throw Error(
          "event {0} of session {1} is damaged ({2}). Its draft is whole: see `galley diff "
          "--session {1}`.",
          row.integer(0), session_id_, shorten(failure.what(), 100));
    }
  };
  database_.query(
      "SELECT id, kind, data FROM events WHERE session = ? AND rewind IS NULL ORDER BY id",
      {session_id_}, [&](const store::Row& row) { visit(row.integer(0), decode_row(row)); });
}

void EventLog::hide_from(std::int64_t first, std::int64_t rewind) {
  database_.run("UPDATE events SET rewind = ? WHERE session = ? AND id >= ? AND rewind IS NULL",
                {rewind, session_id_, first});
}

void EventLog::unhide(std::int64_t rewind) {
  database_.run("UPDATE events SET rewind = NULL WHERE rewind = ?", {rewind});
}

}  // namespace galley::conversation
