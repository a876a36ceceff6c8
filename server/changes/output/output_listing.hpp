#pragma once

#include <map>

#include "changes/change.hpp"
#include "galley/sandbox/draft_backend.hpp"

namespace galley::changes {

/// Lists the files in ignored output, which has no entry for each. It looks once for each sync,
/// and through large output only once until `forget` is called.
class OutputLister {
 public:
  /// Also makes each revision depend on which of the user's files the output would destroy.
  void list(std::vector<Change>& changes, sandbox::DraftBackend& backend, const Entries& entries,
            Time last_sync);
  void forget() { listed_.clear(); }

 private:
  struct Listed {
    OutputListing listing;
    std::string revision;
    bool is_large = false;
  };

  Time listed_at_;
  /// By the revision that `list_changes` gives.
  std::map<std::string, Listed> listed_;
};

}  // namespace galley::changes
