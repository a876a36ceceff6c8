#pragma once

#include "config/settings/assignment.hpp"

namespace galley::config {

/// Returns the settings that choose where commands run: natively, in a container or in a VM.
std::vector<Setting> runtime_settings();

}  // namespace galley::config
