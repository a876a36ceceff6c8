#pragma once

#include "changes/change.hpp"

namespace galley::changes {

/// A checkpoint's owner is a session's id, or one of these: for the user's own edit of a proposal,
/// and for work that has been rewound.
inline constexpr const char* the_user = "user";
inline constexpr const char* nobody = "";

struct PendingChange {
  Version base;
  Version proposed;

  bool operator==(const PendingChange&) const = default;
};

/// The draft's state at the start of a turn, or when another owner takes over. Everything until the
/// next checkpoint counts as this owner's work.
struct Checkpoint {
  std::int64_t id = 0;
  std::string owner;
  Time time;
  std::int64_t last_landing = 0;
  /// The changes leave out ignored output and git's data.
  std::map<Place, PendingChange> changes;
};

/// Returns the changes of `checkpoint` that `other` does not have in the same form.
std::map<Place, PendingChange> only_in(const Checkpoint& checkpoint, const Checkpoint& other);

/// The checkpoints before and after consecutive turns of one owner.
struct CheckpointRange {
  Checkpoint start;
  Checkpoint end;
};

/// Reads and writes a draft's checkpoints in the store. Callers hold the workspace's lock.
class Checkpoints {
 public:
  Checkpoints(store::Database& database, std::string draft_id)
      : database_(database), draft_id_(std::move(draft_id)) {}

  std::int64_t add(const std::string& owner, const Entries& entries);
  /// Returns the ranges of an owner's turns from checkpoint `first` until now, newest first.
  std::vector<CheckpointRange> ranges(const std::string& owner, std::int64_t first,
                                      const Entries& entries);
  /// Gives an owner's checkpoints from `first` on to `nobody`, once they have been rewound.
  void disown_from(const std::string& owner, std::int64_t first, std::int64_t rewind);
  /// Gives back the checkpoints that a rewind has disowned.
  void return_to(const std::string& owner, std::int64_t rewind);
  /// Makes what `work` does count as an owner's, whoever has had the latest turn.
  void on_behalf_of(const std::string& owner, const Entries& entries,
                    const std::function<void()>& work);
  Checkpoint load(std::int64_t id) { return with_changes({.id = id}); }

  std::string latest_owner();
  bool has_several_owners();
  /// Returns the owner during whose turns a file got its proposed version.
  std::string author_of(const FileChange& file);
  /// Returns the owner during whose turns a landing was made.
  std::string owner_of_landing(std::int64_t landing);

 private:
  Checkpoint snapshot(const Entries& entries);
  Checkpoint with_changes(Checkpoint checkpoint);

  store::Database& database_;
  std::string draft_id_;
};

}  // namespace galley::changes
