#pragma once

#include <string>

#include "galley/sandbox/git_layout.hpp"

namespace galley::changes {

/// Returns the short name of the checked-out branch, or "" if HEAD is detached or cannot be read.
/// It runs git only for a reftable whose refs have changed since the last call. Any thread may call
/// it.
std::string branch_of(const sandbox::GitLayout& repository);

}  // namespace galley::changes
