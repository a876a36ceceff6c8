#pragma once

#include "mcp/oauth/discovery.hpp"
#include "mcp/oauth/login_file.hpp"

namespace galley::mcp::oauth {

/// Returns the client that the settings name, or else their metadata document, or else registers a
/// new client. One is never reused, since the server may have dropped it and the port has changed.
ClientIdentity identify_client(const config::McpServer& server, const Authority& authority,
                               const std::string& redirect_url, const Scopes& scopes,
                               const std::stop_token& stop);

}  // namespace galley::mcp::oauth
