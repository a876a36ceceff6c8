#pragma once

#include "galley/sandbox/tool_settings.hpp"

namespace galley::workspace {

/// Reads the user's settings for each known tool but git, whose stand-ins the sandbox makes. It
/// starts no program, and never throws for a file: one that cannot be parsed gets a stand-in
/// without settings, and a problem. A file of the system or of an installed tool gets one only for
/// a secret or a proxy. `system_root` is put before the fixed paths, such as `/etc/npmrc`.
sandbox::ToolSettings read_tool_settings(const sandbox::SettingsContext& context,
                                         const std::string& system_root = "");

}  // namespace galley::workspace
