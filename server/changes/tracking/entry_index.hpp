#pragma once

#include <cstdint>
#include <vector>

#include "changes/saves/real_snapshot.hpp"
#include "changes/tracking/entries.hpp"

namespace galley::changes {

/// What each tool call asks about the entries. `Tracker` works it out once for each generation, so
/// that a call which changes nothing does not go through them.
struct EntryIndex {
  std::uint64_t generation = 0;
  /// Whether any change is neither output nor git's data.
  bool has_changes = false;
  /// Whether any entry has `needs_answer`, or `is_live_copy`.
  bool has_returned = false;
  bool has_live_copies = false;
  /// The places whose change cannot land.
  std::vector<Place> conflicts;
  std::vector<Place> outputs;
  std::vector<Place> based_on_buffers;
  /// The places where the user's file can change without the snapshot's knowledge.
  std::vector<Place> unreported;
};

EntryIndex index_entries(const Entries& entries, const RealSnapshot& snapshot);

}  // namespace galley::changes
