#include "store/notices.hpp"

#include <algorithm>

#include "galley/sandbox/error.hpp"

namespace galley::store {
namespace {

void add_once(std::vector<std::string>& texts, const std::string& text) {
  if (std::ranges::count(texts, text) == 0) texts.push_back(text);
}

}  // namespace

void Notices::add(Reader reader, const std::string& text) {
  try {
    database_.run("INSERT OR IGNORE INTO notices (draft, reader, text) VALUES (?, ?, ?)",
                  {draft_id_, static_cast<std::int64_t>(reader), text});
  } catch (const Error&) {
    add_once(unstored_[reader], text);
  }
}

void Notices::add_for_any_draft(const std::string& text) {
  database_.run("INSERT INTO notices (reader, text) VALUES (?, ?)",
                {static_cast<std::int64_t>(Reader::user), text});
}

std::vector<std::string> Notices::take(Reader reader) {
  const auto number = static_cast<std::int64_t>(reader);
  std::int64_t& last = last_taken_[reader];
  std::vector<std::string> texts;
  database_.query(
      "SELECT id, text FROM notices WHERE coalesce(draft, ?1) = ?1 AND reader = ?2 AND id > ?3 "
      "ORDER BY id",
      {draft_id_, number, last}, [&](const Row& row) {
        last = row.integer(0);
        add_once(texts, row.text(1));
      });
  try {
    if (!texts.empty()) {
      database_.run(
          "DELETE FROM notices WHERE coalesce(draft, ?1) = ?1 AND reader = ?2 AND id <= ?3",
          {draft_id_, number, last});
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next process repeats them.
  }
  for (const std::string& text : unstored_[reader]) {
    add_once(texts, text);
  }
  unstored_.erase(reader);
  return texts;
}

}  // namespace galley::store
