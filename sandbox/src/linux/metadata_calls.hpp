#pragma once

#include "linux/caller.hpp"
#include "rights.hpp"

namespace galley::sandbox {

/// Changes a file's mode, owner or times for the caller, if it may write the file. Landlock has no
/// say in these.
void change_metadata(const Caller& caller, const Rights& rights);

}  // namespace galley::sandbox
