#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace galley {

/// Returns those of `names` that are `wanted` as people really save it: in any letter case, with a
/// space around it, or with the `.txt` or second extension that an editor adds. An exact match
/// comes first.
std::vector<std::string> spellings_of(std::string_view wanted, std::vector<std::string> names);

/// Returns the sorted names in the folder that an absolute path leads to, if there is one.
std::vector<std::string> names_in(const std::string& folder);

}  // namespace galley
