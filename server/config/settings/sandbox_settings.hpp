#pragma once

#include "config/settings/assignment.hpp"

namespace galley::config {

/// Returns the settings of `[sandbox]`, except for `runtime_settings`.
std::vector<Setting> sandbox_settings();

}  // namespace galley::config
