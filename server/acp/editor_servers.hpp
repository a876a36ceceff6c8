#pragma once

#include "config/mcp_server.hpp"
#include "galley/protocol/acp.hpp"

namespace galley::acp {

/// Converts an editor's MCP servers, giving each a unique name that is valid in a permission rule.
std::vector<config::McpServer> definitions_of(const std::vector<McpServer>& servers);

}  // namespace galley::acp
