#pragma once

#include <set>

#include "changes/diff/blobs.hpp"
#include "changes/tracking/entries.hpp"
#include "galley/sandbox/draft_backend.hpp"

namespace galley::changes {

/// Remembers the changes that a rebase has dropped, in whole or in part, because the user's file
/// already had them, as another branch may. When the file loses them again, they come back.
/// Callers hold the workspace's lock.
class AbsorbedChanges {
 public:
  struct Change {
    Version base;
    Version proposed;
  };

  AbsorbedChanges(store::Database& database, std::string draft_id);

  void add(const Place& place, const Change& change);
  /// Call this when the agent changes the path again, or the user decides on it.
  void forget(const Place& place);
  /// Returns and forgets the changes that would now add something to the draft.
  std::map<Place, Change> take_returned(const sandbox::DraftBackend& backend, const Blobs& blobs,
                                        const Entries& entries);
  /// Writes to the store what the other methods have changed.
  void save();

 private:
  struct Path {
    std::vector<Change> changes;
    CachedStat real;
  };

  store::Database& database_;
  std::string draft_id_;
  std::map<Place, Path> paths_;
  std::set<Place> unsaved_;
};

}  // namespace galley::changes
