#pragma once

#include <string>

#include "galley/protocol/language.hpp"
#include "review/review.hpp"

namespace galley::acp {

/// Returns what the last check has found in a change, whichever process has the draft open.
extension::Problems problems_in(review::Review& review, const std::string& change_id);

}  // namespace galley::acp
