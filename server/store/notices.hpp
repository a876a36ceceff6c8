#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/database.hpp"

namespace galley::store {

/// The store holds these numbers.
enum class Reader : std::uint8_t { user = 0, model = 1 };

/// What has happened to a draft without anyone asking for it, such as a new conflict or a rolled
/// back landing. A notice is stored until it is taken, since the process that finds it out may have
/// nobody to tell. If the store is full, this process at least passes it on. Callers hold the
/// workspace's lock.
class Notices {
 public:
  Notices(Database& database, std::string draft_id)
      : database_(database), draft_id_(std::move(draft_id)) {}

  /// Does nothing if the same text already waits for that reader.
  void add(Reader reader, const std::string& text);
  /// Has the user told in whichever draft they look at next. It is for a process that has worked on
  /// a draft that is not its own.
  void add_for_any_draft(const std::string& text);
  /// Returns what waits for a reader, oldest first, and removes it.
  std::vector<std::string> take(Reader reader);

 private:
  Database& database_;
  std::string draft_id_;
  std::map<Reader, std::vector<std::string>> unstored_;
  /// The id of the last notice that was taken, which a full store may have failed to delete.
  std::map<Reader, std::int64_t> last_taken_;
};

}  // namespace galley::store
