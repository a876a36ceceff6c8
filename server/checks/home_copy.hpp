#pragma once

#include <stop_token>

#include "galley/sandbox/private_home.hpp"

namespace galley::checks {

/// An open session holds the project's first private home, so checks then get a later one. This
/// copies into `home` what is missing or older there, such as the packages that the agent has
/// downloaded. No draft may be open on `home`.
void copy_from_earlier_homes(const sandbox::PrivateHome& home, const std::stop_token& stop);

}  // namespace galley::checks
