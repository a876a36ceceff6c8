#pragma once

#include "confinement/launch_context.hpp"
#include "galley/sandbox/open_paths.hpp"

/// Starting a confined command. `linux/` and `macos/` each implement these functions.
namespace galley::sandbox {

/// Returns the confiners that this system may have, the strongest first.
std::vector<Confiner> confiners();
/// Returns text that changes whenever the strongest confiner may start or stop working, or "".
std::string probe_cache_key(const DraftBackend& draft, const Environment& environment);

/// Whether bubblewrap can show a private home at the real one's path.
bool can_mount_home_in_place(const DraftBackend& draft);

Outcome launch(const LaunchContext& context, const Command& command, const OutputSink& output,
               const std::stop_token& stop);

/// Adds what a process and its descendants are using.
void add_paths_open_below(int pid, OpenPaths& paths);

}  // namespace galley::sandbox
