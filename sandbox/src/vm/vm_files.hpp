#pragma once

#include "vm/qemu.hpp"

namespace galley::sandbox::vm {

/// Makes those of a VM's files that are missing, in `state_folder` and beside it.
Files prepare_files(const VmOptions& options, const std::string& state_folder);

}  // namespace galley::sandbox::vm
