#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "changes/diff/version.hpp"
#include "store/database.hpp"

namespace galley::changes {

/// The store holds these numbers.
enum class ReversalKind : std::uint8_t { rejection = 0, undo = 1, rewind = 2 };

/// One path of a change that has left the draft. Output has no base.
struct KeptFile {
  Version base;
  Version proposed;
  Role role = Role::ordinary;
};

using KeptFiles = std::map<Place, KeptFile>;

/// A rejection of one change, an undo or a rewind, with what it takes to take that back.
struct Reversal {
  std::int64_t id = 0;
  ReversalKind kind = ReversalKind::rejection;
  /// The rejections of one batch are restored together.
  std::string batch;
  /// Only a rewind has a session.
  std::string session;
  /// A restored change has taken this one's place. It waits behind all other rejections, so that
  /// restoring again reaches those.
  bool is_displaced = false;
  /// These hold the draft's changes around a rewind. A side chat's has neither.
  std::int64_t checkpoint_before = 0;
  std::int64_t checkpoint_after = 0;
  /// The limits have dropped a part of what it removed.
  bool is_incomplete = false;
  Time time;
};

/// Reads and writes a draft's reversals in the store. They have the journal's age limit, and a size
/// limit as large as its. Callers hold the workspace's lock.
class Reversals {
 public:
  Reversals(store::Database& database, std::string draft_id)
      : database_(database), draft_id_(std::move(draft_id)) {}

  std::int64_t add(const Reversal& reversal, const KeptFiles& files = {});
  /// Adds a rejection for each element, in one transaction, and returns their ids.
  std::vector<std::int64_t> add_all(const Reversal& reversal,
                                    const std::vector<KeptFiles>& changes);
  void set_checkpoint_after(std::int64_t id, std::int64_t checkpoint);
  /// Leaves of a rewind only its landings, for the next redo to try again.
  void reduce_to_undo(std::int64_t id);
  void mark_taken_back(const std::vector<std::int64_t>& ids);

  /// Returns the newest undo, or rewind of this session, that has something to redo.
  std::optional<Reversal> next_to_redo(const std::string& session);
  /// The same among the rewinds that touched no file.
  std::optional<Reversal> next_without_files(const std::string& session);
  /// Returns the rejections in the order in which they are restored.
  std::vector<Reversal> rejections();
  bool has_rejections();
  /// Returns the undos that were made in a span of time, newest first.
  std::vector<Reversal> undos_between(Time start, Time end);
  KeptFiles files_of(std::int64_t id);
  bool is_taken_back(std::int64_t id);

  /// Drops reversals by age, and all but the newest batch by size. Returns whether it dropped any.
  bool prune();

 private:
  std::int64_t insert(const Reversal& reversal, const KeptFiles& files);
  std::vector<Reversal> select(std::string_view rest, store::Values values);
  void drop_files(std::int64_t id);
  void shrink();

  store::Database& database_;
  std::string draft_id_;
};

}  // namespace galley::changes
