#pragma once

#include <set>
#include <stop_token>
#include <string>

#include "config/mcp_server.hpp"
#include "mcp/oauth/challenge.hpp"

namespace galley::mcp::oauth {

/// What an authorization server says of itself. Its endpoints have passed `check_address`.
struct Authority {
  std::string issuer;
  std::string authorization_endpoint;
  std::string token_endpoint;
  /// These two may be empty.
  std::string registration_endpoint;
  std::string revocation_endpoint;
  std::set<std::string> auth_methods;
  Scopes scopes;
  bool takes_client_metadata = false;
  /// The authority's redirects must have the parameter `iss`.
  bool names_itself = false;
};

struct Discovery {
  /// The MCP server's name for itself, which a token is bound to.
  std::string resource;
  /// What the MCP server wants a first login to ask for.
  Scopes scopes;
  Authority authority;
};

/// Finds out how to log in to a server. `known_metadata` is the `resource_metadata` of an earlier
/// refusal, for a server that refuses only some requests.
Discovery discover(const config::McpServer& server, const std::string& known_metadata,
                   const std::stop_token& stop);

}  // namespace galley::mcp::oauth
