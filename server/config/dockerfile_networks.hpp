#pragma once

#include <string_view>

namespace galley::config {

/// Throws if a `RUN` step of the Dockerfile asks for a network of its own. Newer versions of Podman
/// let that option override the network of the build.
void check_step_networks(std::string_view dockerfile);

}  // namespace galley::config
