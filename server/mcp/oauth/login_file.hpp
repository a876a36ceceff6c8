#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "config/mcp_server.hpp"
#include "galley/sandbox/fd.hpp"
#include "mcp/oauth/challenge.hpp"
#include "secrets/secret.hpp"

/// Each login is a private file in Galley's state folder, which the sandbox always hides. The file
/// is named after the server's name and whole URL, so no other server is ever sent its token.
namespace galley::mcp::oauth {

/// Who Galley is to an authorization server.
struct ClientIdentity {
  std::string id;
  std::string secret;
  /// A `token_endpoint_auth_method`.
  std::string auth_method;
};

/// All that is kept for a server. Without an access token, the user is not logged in.
struct Login {
  /// This changes when the user logs in, and not when a token is renewed.
  std::string id;
  std::string issuer;
  std::string resource;
  std::string token_endpoint;
  std::string revocation_endpoint;
  ClientIdentity client;
  std::string access_token;
  std::string refresh_token;
  /// In seconds since 1970. It is zero if the token's lifetime is unknown.
  std::int64_t renew_at = 0;
  Scopes scopes;
  /// The server's refusals have named these two, for the next login.
  Scopes wanted_scopes;
  std::string resource_metadata;
};

/// Whether the server is on HTTP, and its settings give it no Authorization header.
bool can_log_in(const config::McpServer& server);
/// Needs no lock. A file that is missing or damaged gives an empty login.
Login read_login(const config::McpServer& server);
/// Returns the server's tokens: the stored ones, and all that this process has seen before.
secrets::Secrets login_secrets(const config::McpServer& server);

/// The right to change a login, which one thread of one process has at a time.
class LoginLock {
 public:
  /// Waits for the lock, and throws on `stop`.
  LoginLock(const config::McpServer& server, const std::stop_token& stop);
  ~LoginLock();
  LoginLock(const LoginLock&) = delete;
  LoginLock& operator=(const LoginLock&) = delete;

  void write(const Login& login) const;
  void remove() const;

 private:
  std::string name_;
  sandbox::Fd lock_;
};

}  // namespace galley::mcp::oauth
