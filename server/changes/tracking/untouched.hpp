#pragma once

#include <span>
#include <vector>

#include "changes/tracking/entries.hpp"

namespace galley::changes {

/// The topmost folders of a layer that the view shows just as the user has them. None lies below a
/// folder in which the draft has touched one of `rule_names`.
std::vector<std::string> untouched_folders(const ReadOnlyTree& real, const Entries& entries,
                                           size_t layer,
                                           std::span<const std::string_view> rule_names);

}  // namespace galley::changes
