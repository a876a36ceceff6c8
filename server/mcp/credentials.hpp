#pragma once

#include "config/mcp_server.hpp"

namespace galley::mcp {

/// Returns the values in a server's definition that must reach neither the model nor the store.
std::vector<std::string> credentials_of(const config::McpServer& server);
std::string without_credentials(std::string text, const config::McpServer& server);

}  // namespace galley::mcp
