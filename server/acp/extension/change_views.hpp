#pragma once

#include "galley/protocol/extension.hpp"
#include "review/review.hpp"
#include "tools/outcome.hpp"

/// Changes as the `_galley` extension shows them.
namespace galley::acp {

std::string id_of(const changes::Change& change);
extension::Change summary_of(const changes::Change& change, const review::Review& review);
extension::ChangeContent content_of(const changes::Change& change, const review::Review& review);

/// Formats an edit as unified hunks for display, cut to `limit` bytes. They are not a valid patch.
std::string patch_of(const tools::Edit& edit, size_t limit);

}  // namespace galley::acp
