#pragma once

#include <span>
#include <vector>

#include "changes/tracking/entries.hpp"

namespace galley::changes {

/// Returns the topmost folders of a layer that the draft has not changed at all. It skips those
/// below a changed file whose name, such as `.gitignore`, is in `rule_names`.
std::vector<std::string> untouched_folders(const ReadOnlyTree& real, const Entries& entries,
                                           size_t layer,
                                           std::span<const std::string_view> rule_names);

}  // namespace galley::changes
