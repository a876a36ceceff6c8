#pragma once

#include "changes/draft_storage.hpp"

namespace galley::changes {

struct Undone {
  /// The files and links that were put back. Git's data and ignored output are not listed.
  std::vector<Place> files;
  std::vector<Conflict> conflicts;
  bool found_landing = false;
};

/// Lands the reverse of each landing. The next undo retries what conflicts, unless `give_up`.
Undone undo_landings(DraftStorage& storage, const std::vector<std::int64_t>& landings,
                     bool give_up);

}  // namespace galley::changes
