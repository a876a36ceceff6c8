#pragma once

#include <optional>

#include "changes/diff/blobs.hpp"

namespace galley::changes {

/// What a path should hold if `base` became both `proposed` and `current`. Unset for a conflict.
std::optional<Version> merge(const Blobs& blobs, const Version& base, const Version& proposed,
                             const Version& current);

/// Why `merge` found a conflict, in words for the user.
std::string describe_conflict(const Version& base, const Version& proposed, const Version& current);

}  // namespace galley::changes
