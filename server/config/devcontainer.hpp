#pragma once

#include "config/types.hpp"

/// Reads a project's devcontainer.json, for the container runtime.
namespace galley::config {

/// Returns the path of the first root's file and that of its Dockerfile, if they exist. Both need
/// the user's trust.
std::vector<std::string> devcontainer_paths(const std::vector<std::string>& roots);

/// Fills in `Config::devcontainer` and `Sandbox::image`, if commands run in a container and no
/// image is set. Only the image, its build, the variables and the set-up commands are read, so the
/// file cannot give a container any mount, device or privilege.
void add_devcontainer(Config& config, const Sources& sources);

}  // namespace galley::config
