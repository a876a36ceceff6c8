#pragma once

#include <stop_token>
#include <string>

#include "config/mcp_server.hpp"
#include "galley/protocol/json.hpp"
#include "http/client.hpp"

namespace galley::mcp::oauth {

struct Reply {
  http::Response head;
  /// The body is null if it is not JSON.
  Json body;
};

/// Sends one request of a login, if `check_address` allows its URL. Throws if no reply comes.
///
/// It does not pass the sandbox's proxy. The user has asked for the login, and allowing its hosts
/// would open them to commands too.
Reply send_for(const config::McpServer& server, http::Request request, const std::stop_token& stop);
/// Describes a refusal, without the server's credentials.
std::string refusal_in(const Reply& reply, const config::McpServer& server);

}  // namespace galley::mcp::oauth
