#pragma once

#include <map>

#include "changes/change.hpp"
#include "changes/git/git_config.hpp"
#include "galley/sandbox/draft_backend.hpp"

namespace galley::changes {

/// Finds the changes that would run by themselves once landed: those with a well-known name, and
/// those that the user's `core.hooksPath` or links lead to. Callers hold the workspace's lock.
class AutorunMarker {
 public:
  /// Sets `Change::autorun`. The user's files are looked at once for each value of `last_sync`.
  void mark(std::vector<Change>& changes, const sandbox::DraftBackend& backend, Time last_sync);

 private:
  void find_targets(const sandbox::DraftBackend& backend);
  void add_hooks(const sandbox::GitLayout& repository);
  void add_links_at(const std::string& path, Autorun autorun);
  Autorun autorun_of(const Change& change, const std::vector<sandbox::Layer>& layers) const;
  Autorun autorun_by_target(const std::string& path) const;

  GitConfigs configs_;
  /// These are the absolute paths that run although their own names may not say so.
  std::map<std::string, Autorun> targets_;
  std::optional<Time> found_at_;
};

}  // namespace galley::changes
