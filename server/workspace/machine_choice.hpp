#pragma once

#include "config/config.hpp"
#include "galley/sandbox/machine.hpp"

namespace galley::workspace {

/// Returns the folder that keeps a draft's container or VM between starts.
std::string machine_folder_of(const std::string& draft_folder);

/// Returns the container or VM that the settings ask for, or null for the native runtime. It starts
/// nothing. Throws, naming the fix, if something that the runtime needs is missing.
std::shared_ptr<const sandbox::MachineOptions> choose_machine(const config::Config& config,
                                                              const std::string& draft_folder);

}  // namespace galley::workspace
