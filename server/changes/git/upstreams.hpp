#pragma once

#include <map>

#include "changes/diff/blobs.hpp"

/// Of a repository's config, only the upstreams of branches may land. They name no program, as long
/// as their remote is one that the user already has.
namespace galley::changes {

struct Upstream {
  std::string remote;
  /// The ref on that remote.
  std::string merge;

  bool operator==(const Upstream&) const = default;
};

/// Returns the branches whose upstream differs between two configs, with the one in `after`. That
/// is empty if it was removed.
std::map<std::string, Upstream> changed_upstreams(const Blobs& blobs, const Version& before,
                                                  const Version& after);

/// Returns `current` with the changes of upstreams from `base` to `proposed`. Where the user has
/// changed the same branch, theirs stays.
Version with_upstreams(const Blobs& blobs, const Version& base, const Version& proposed,
                       const Version& current);

/// Whether `kept` has every setting of `written`, and no others but those of branches.
bool has_same_settings(const Blobs& blobs, const Version& written, const Version& kept);

}  // namespace galley::changes
