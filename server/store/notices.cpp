#include "store/notices.hpp"

namespace galley::store {

void Notices::add(Reader reader, const std::string& text) {
  database_.run("INSERT OR IGNORE INTO notices (draft, reader, text) VALUES (?, ?, ?)",
                {draft_id_, static_cast<std::int64_t>(reader), text});
}

std::vector<std::string> Notices::take(Reader reader) {
  const auto number = static_cast<std::int64_t>(reader);
  std::vector<std::string> texts;
  database_.query("SELECT text FROM notices WHERE draft = ? AND reader = ? ORDER BY id",
                  {draft_id_, number}, [&](const Row& row) { texts.push_back(row.text(0)); });
  if (!texts.empty())
    database_.run("DELETE FROM notices WHERE draft = ? AND reader = ?", {draft_id_, number});
  return texts;
}

}  // namespace galley::store
