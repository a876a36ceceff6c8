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
  /// The remaining fields are not stored. They say how the path looked when the step was planned,
  /// when to write it relative to the others, and whether it goes to an unsaved buffer.
  sandbox::Stat seen;
  Time order;
  bool is_in_buffer = false;
};

using Steps = std::map<Place, Step>;

/// The store holds these numbers.
enum class StepState : std::uint8_t {
  landed = 0,
  undone = 1,
  /// The step was undone, and a redo has passed it over or a later landing has written its path.
  superseded = 2,
};

struct PastStep {
  std::int64_t landing = 0;
  Place place;
  Version before;
  Version after;
};

/// Records a draft's landings in the store before they start, for rollback and undo. A _batch_ is
/// the landings that one undo takes back. Callers hold the workspace's lock.
class Journal {
 public:
  Journal(store::Database& database, std::string draft_id)
      : database_(database), draft_id_(std::move(draft_id)) {}

  /// Records a landing and returns its id. With an empty batch, it cannot be undone.
  std::int64_t begin(const Steps& steps, const std::string& batch, bool is_undo);
  /// `also` makes further changes to the store, which count only if the landing does. A landing
  /// that had nothing to write has the id zero.
  void finish(std::int64_t landing, const std::function<void()>& also);
  void erase(std::int64_t landing);
  /// Erases a landing that a crash interrupted. It counts as the last landing for one undo, unless
  /// it was an undo itself, which the next one repeats.
  void erase_interrupted(std::int64_t landing);
  /// Whether the last landing was such a one. It answers yes only once.
  bool take_interrupted();

  std::vector<std::int64_t> unfinished();
  /// Returns the landings of the newest batch that is not wholly undone, newest first.
  std::vector<std::int64_t> next_to_undo();
  /// Returns the undoable landings with ids above `after` and up to `last`, newest first.
  std::vector<std::int64_t> between(std::int64_t after, std::int64_t last);
  /// Returns the newest landing that the age and size limits have dropped, or zero.
  std::int64_t last_forgotten();
  /// Returns the steps of all landings and undos, oldest first, without output and git's data.
  std::vector<PastStep> history();
  /// Returns the Unix time of the draft's first turn or landing.
  std::int64_t start();
  /// Returns those steps of a landing that have not been undone.
  Steps steps_of(std::int64_t landing);
  /// Returns the landings in which a reversal has undone steps that can be redone, oldest first.
  std::vector<std::int64_t> undone_by(std::int64_t reversal);
  Steps steps_undone_by(std::int64_t reversal, std::int64_t landing, bool with_superseded = false);
  /// Returns the same landings, and those in which the steps have been superseded since.
  std::vector<std::int64_t> ever_undone_by(std::int64_t reversal);
  /// `reversal` is zero for steps that an undo has passed over, which leaves nothing to redo.
  void mark(std::int64_t landing, const std::vector<Place>& places, StepState state,
            std::int64_t reversal);

  /// Drops landings by age, and all but the newest batch by size. Returns whether it dropped any.
  bool prune();
  std::set<std::string> blobs_in_use();

 private:
  std::vector<std::int64_t> ids(const char* sql);
  std::vector<std::int64_t> ids(const char* sql, store::Values values);
  Steps select_steps(const char* sql, store::Values values);
  void supersede_undone_steps(std::int64_t landing);
  std::int64_t size();
  std::int64_t newest_batch_size();
  void shrink();
  void forget(std::int64_t landing);

  store::Database& database_;
  std::string draft_id_;
};

/// Returns the Unix time before which landings are past the age limit.
std::int64_t journal_expiry();

}  // namespace galley::changes
