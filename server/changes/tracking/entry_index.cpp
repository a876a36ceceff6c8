#include "changes/tracking/entry_index.hpp"

namespace galley::changes {

EntryIndex index_entries(const Entries& entries, const RealSnapshot& snapshot) {
  EntryIndex index;
  for (const auto& [place, entry] : entries) {
    index.has_returned = index.has_returned || entry.needs_answer;
    index.has_live_copies = index.has_live_copies || entry.is_live_copy;
    if (entry.is_in_conflict() || is_too_deep(place)) index.conflicts.push_back(place);
    if (entry.beneath_buffer) index.based_on_buffers.push_back(place);
    if (entry.role == Role::output) index.outputs.push_back(place);
    // The snapshot leaves out git's objects, but a ref or the index changes with those.
    if (entry.role == Role::output || entry.role == Role::git) continue;
    index.has_changes = index.has_changes || entry.is_changed();
    const bool is_file = entry.real.stat.kind == Kind::file;
    const bool may_change_unseen =
        is_file && (entry.real.stat.links > 1 || !entry.real.is_reliable);
    if (may_change_unseen || !snapshot.covers(place)) index.unreported.push_back(place);
  }
  return index;
}

}  // namespace galley::changes
