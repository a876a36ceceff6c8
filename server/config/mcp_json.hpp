#pragma once

#include "config/types.hpp"

/// A project's `.mcp.json`, in Claude Code's format.
namespace galley::config {

/// Returns where the file may be: in each root, and then at the top of each one's repository.
std::vector<std::string> mcp_json_paths(const std::vector<std::string>& roots);

/// Adds the servers of the trusted files, but none whose name is taken. The file is written for
/// other programs too, so a fault in it becomes a warning or one failed server, and is not thrown.
void add_mcp_json_servers(Config& config, const Sources& sources);

}  // namespace galley::config
