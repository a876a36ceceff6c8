#pragma once

#include "config/config.hpp"
#include "galley/sandbox/machine.hpp"

/// Builds the image of a project's Dockerfile with the container engine. The image's name holds a
/// digest of the trusted files, so it is built again when they change. Any thread may call these.
namespace galley::workspace {

bool lacks_devcontainer_image(const config::Config& config, const std::stop_token& stop);
/// Does nothing if the image exists. Returns how the build has failed, or an empty string.
std::string build_devcontainer_image(const config::Config& config,
                                     const sandbox::OutputSink& output,
                                     const std::stop_token& stop);

/// Returns a driver that builds the image before it starts `driver`, if that is needed. A prompt
/// builds it earlier and shows the progress, but an MCP server or a check may come first.
std::shared_ptr<sandbox::MachineDriver> with_devcontainer_build(
    const config::Config& config, std::shared_ptr<sandbox::MachineDriver> driver);

}  // namespace galley::workspace
