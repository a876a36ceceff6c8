#pragma once

#include <map>
#include <set>
#include <vector>

#include "changes/diff/version.hpp"
#include "store/database.hpp"

namespace galley::changes {

/// Landings are kept this long, and the oldest go first once they take more room than this.
inline constexpr auto journal_age_limit = std::chrono::days(30);
inline constexpr std::int64_t journal_size_limit = std::int64_t{1} << 30;

/// What a landing does to one real path.
struct Step {
  Version before;
  Version after;
  /// Steps of one unit land, and are undone, together or not at all.
  size_t unit = 0;
  Role role = Role::ordinary;
  /// Not stored: how the path looked when the step was planned, its turn to be written, and whether
  /// it goes to an unsaved buffer.
  sandbox::Stat seen;
  Time order;
  bool is_in_buffer = false;
};

using Steps = std::map<Place, Step>;

struct PastStep {
  std::int64_t landing = 0;
  Place place;
  Version before;
  Version after;
};

/// A draft's landings, each written down before it starts. Those of one batch are undone together.
class Journal {
 public:
  Journal(store::Database& database, std::string draft_id);

  /// An empty batch is an undo, which cannot itself be undone.
  std::int64_t begin(const Steps& steps, const std::string& batch);
  void finish(std::int64_t landing);
  void erase(std::int64_t landing);

  std::vector<std::int64_t> unfinished();
  /// The landings of the newest batch that is not wholly undone, newest first.
  std::vector<std::int64_t> next_to_undo();
  /// The user's landings after one and up to another, newest first.
  std::vector<std::int64_t> between(std::int64_t after, std::int64_t last);
  /// The newest landing that the limits have dropped, or zero.
  std::int64_t last_forgotten();
  /// What landings and undos have done, oldest first, without ignored output and git's data.
  std::vector<PastStep> history();
  /// The second of the first turn or landing.
  std::int64_t start();
  /// Those that have not been undone.
  Steps steps_of(std::int64_t landing);
  void mark_undone(std::int64_t landing, const std::vector<Place>& places);

  /// Applies the limits, sparing the newest batch from that on size. True if anything went.
  bool prune();
  std::set<std::string> blobs_in_use();

 private:
  std::vector<std::int64_t> ids(const char* sql);
  std::int64_t size();
  std::int64_t newest_batch_size();
  void shrink();
  void forget(std::int64_t landing);

  store::Database& database_;
  std::string draft_id_;
};

/// Landings made before this second are past the age limit.
std::int64_t journal_expiry();

}  // namespace galley::changes
