#pragma once

#include <vector>

#include "tools/patch/patched_files.hpp"

namespace galley::tools {

/// Describes a patch as one call of `file_write` or `file_edit` for each path, so that a hook that
/// was written for those tools guards a patch too.
std::vector<CallPart> parts_of_patch(const std::vector<FilePatch>& patches);

}  // namespace galley::tools
