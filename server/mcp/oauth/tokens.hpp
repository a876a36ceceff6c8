#pragma once

#include "mcp/oauth/address.hpp"
#include "mcp/oauth/login_file.hpp"

/// Getting, renewing and revoking a login's tokens. Any thread may call these.
namespace galley::mcp::oauth {

/// Trades the `grant` of an authorization code for tokens, and stores them with `login`.
void redeem_code(const config::McpServer& server, Login login, const Fields& grant,
                 const std::stop_token& stop);
/// Returns the access token that follows `old_token`, or an empty one if the user must log in
/// again. Throws for a failure that may pass, and then keeps the login.
std::string renew_token(const config::McpServer& server, const std::string& old_token,
                        const std::stop_token& stop);
bool is_due_for_renewal(const Login& login);
/// Deletes the login, and revokes its tokens if the server can. Returns what to tell the user.
std::string log_out(const config::McpServer& server, const std::stop_token& stop);

}  // namespace galley::mcp::oauth
