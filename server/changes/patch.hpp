#pragma once

#include "changes/change.hpp"

namespace galley::changes {

/// Formats a change for `git apply`, with `prefix` before each path. Git's format has no empty
/// folders, and keeps only the executable bit of a mode.
std::string format_patch(const Blobs& blobs, const Change& change, const std::string& prefix);

}  // namespace galley::changes
