#pragma once

#include <optional>
#include <vector>

#include "store/database.hpp"

namespace galley::publish {

/// These numbers are in the database, so they must not change.
enum class Stage : std::uint8_t {
  /// Stored before the push, since after a stop or a crash its result is unknown.
  sending = 0,
  pushed = 1,
  merged = 2,
};

/// One push.
struct Publication {
  std::int64_t id = 0;
  std::string remote;
  std::string branch;
  /// The branch that its pull request is for.
  std::string base;
  std::string commit;
  /// The pull request's title.
  std::string title;
  std::int64_t last_landing = 0;
  /// The time of the push, in seconds since 1970.
  std::int64_t created = 0;
  Stage stage = Stage::sending;
};

/// How far the journal has been published.
struct Progress {
  std::int64_t last_landing = 0;
  /// The last published landing of each path, since a publication can leave some out.
  std::map<std::string, std::int64_t> by_path;
};

/// Reads and writes the database's record of one draft's pushes from one repository.
class PublicationStore {
 public:
  PublicationStore(store::Database& database, std::string draft_id, std::string repository)
      : database_(database), draft_id_(std::move(draft_id)), repository_(std::move(repository)) {}

  std::optional<Publication> latest();
  bool has(const std::string& branch);
  /// Counts what is on this branch, and what has been merged.
  Progress progress(const std::string& branch);

  /// Returns the publication's id.
  std::int64_t add(const Publication& publication, const std::vector<std::string>& paths);
  void mark_pushed(std::int64_t id);
  void mark_merged(const std::string& branch);
  void erase(std::int64_t id);

 private:
  store::Database& database_;
  std::string draft_id_;
  std::string repository_;
};

}  // namespace galley::publish
