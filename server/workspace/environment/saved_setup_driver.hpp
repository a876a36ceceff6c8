#pragma once

#include <memory>

#include "config/config.hpp"
#include "galley/sandbox/machine.hpp"

namespace galley::workspace {

/// Returns a driver that starts a container from the image that it keeps, which it builds first if
/// no prompt has. It does not start a machine while a `SavedSetup` copies it.
std::shared_ptr<sandbox::MachineDriver> with_saved_setup(
    const config::Config& config, std::shared_ptr<sandbox::MachineDriver> driver);

}  // namespace galley::workspace
