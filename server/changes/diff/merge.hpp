#pragma once

#include <optional>

#include "changes/diff/blobs.hpp"

namespace galley::changes {

/// Merges two versions that both came from `base`. Returns nothing if they conflict.
std::optional<Version> merge(const Blobs& blobs, const Version& base, const Version& proposed,
                             const Version& current);

/// Says why `merge` found a conflict, in words for the user.
std::string describe_conflict(const Version& base, const Version& proposed, const Version& current);

}  // namespace galley::changes
