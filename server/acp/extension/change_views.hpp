#pragma once

#include "galley/protocol/extension.hpp"
#include "review/review.hpp"
#include "tools/outcome.hpp"

/// Changes as the `_galley` extension shows them.
namespace galley::acp {

std::string id_of(const changes::Change& change);
/// Names a place in a further folder by that folder's name, where the model needs the whole path.
sandbox::PathNames short_names_for(const sandbox::Place& place, const sandbox::PathNames& paths);
/// The two versions whose text stands for the change, if it has text that an editor can be sent.
std::optional<changes::FileChange> text_of(const changes::Change& change,
                                           const changes::Blobs& blobs);
/// Without `counts`, this diffs the change.
extension::Change summary_of(const changes::Change& change, const review::Review& review,
                             std::optional<changes::LineCounts> counts);
/// `hunks` is what `hunks_of` gives for the change.
extension::ChangeContent content_of(const changes::Change& change,
                                    const std::vector<changes::Hunk>& hunks,
                                    const review::Review& review);

/// Formats an edit as unified hunks for display, cut to `limit` bytes. They are not a valid patch.
std::string patch_of(const tools::Edit& edit, size_t limit);

}  // namespace galley::acp
