#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "base/synchronized.hpp"
#include "config/mcp_server.hpp"
#include "http/client.hpp"

namespace galley::mcp::oauth {

/// How the explanation of a refusal starts if only a login can help.
inline constexpr const char* needs_login = "needs a login";

/// Gives the requests to one MCP server their token. It reads the login anew each time, so that it
/// follows what other processes do, and it never waits for the user. Any thread may call it. Its
/// messages complete the sentence "The server ...".
class Authorizer {
 public:
  using Sender = std::function<http::Response(const http::Request&)>;

  explicit Authorizer(const config::McpServer& server) : server_(server) {}

  /// Adds the stored token as it is, for a request that nothing depends on.
  http::Request with_stored_token(http::Request request) const;
  /// Sends a request, and again with a renewed token if the server refuses the first.
  http::Response send(const http::Request& request, const Sender& sender,
                      const std::stop_token& stop);
  /// Says what to do about a 401 or 403, and keeps what it asks of the next login.
  std::string explain_refusal(const http::Response& response, const std::stop_token& stop) const;

 private:
  const config::McpServer& server_;
  /// The server refused this token when it was new, so a further renewal would not help.
  Synchronized<std::string> useless_token_;
};

}  // namespace galley::mcp::oauth
