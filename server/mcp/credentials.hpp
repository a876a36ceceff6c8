#pragma once

#include "config/mcp_server.hpp"
#include "secrets/secret.hpp"

namespace galley::mcp {

/// Returns the values in a server's definition and login that must reach neither the model nor the
/// store.
secrets::Secrets credentials_of(const config::McpServer& server);
std::string without_credentials(std::string_view text, const config::McpServer& server);
/// Returns the headers that every request to a server on HTTP has, but for a login's token.
std::vector<std::string> header_lines(const config::McpServer& server);

}  // namespace galley::mcp
