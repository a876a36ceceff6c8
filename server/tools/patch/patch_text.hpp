#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/patch/patch_format.hpp"

namespace galley::tools {

/// Applies hunks, which are in the order of the file, to its text. The BOM, the line endings and
/// the bytes of untouched lines stay. Throws if a hunk fits nowhere, or in more than one place.
std::string patch_text(std::string_view content, const std::vector<PatchHunk>& hunks);

}  // namespace galley::tools
