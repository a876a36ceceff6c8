#include "mcp/oauth/authorizer.hpp"

#include <utility>

#include "galley/sandbox/error.hpp"
#include "mcp/credentials.hpp"
#include "mcp/oauth/tokens.hpp"

namespace galley::mcp::oauth {
namespace {

constexpr long unauthorized = 401;

http::Request with_token(http::Request request, const std::string& token) {
  if (!token.empty()) request.headers.push_back("Authorization: Bearer " + token);
  return request;
}

std::string login_advice(const config::McpServer& server) {
  return fmt::format("Use /mcp login {0}, or galley mcp login {0} in a shell.", server.name);
}

void keep_for_next_login(const config::McpServer& server, const Challenge& challenge,
                         const std::stop_token& stop) {
  const LoginLock lock(server, stop);
  Login login = read_login(server);
  login.resource_metadata = challenge.resource_metadata;
  // The user's own list replaces what a server wants at first.
  if (server.oauth.scopes.empty() || challenge.error == "insufficient_scope")
    login.wanted_scopes.insert(challenge.scopes.begin(), challenge.scopes.end());
  lock.write(login);
}

}  // namespace

http::Request Authorizer::with_stored_token(http::Request request) const {
  return with_token(std::move(request), read_login(server_).access_token);
}

http::Response Authorizer::send(const http::Request& request, const Sender& sender,
                                const std::stop_token& stop) {
  const Login login = read_login(server_);
  std::string token = login.access_token;
  std::string failure;
  const auto renew = [&] {
    try {
      token = renew_token(server_, token, stop);
    } catch (const std::runtime_error& cause) {
      failure = cause.what();
    }
  };
  // If this fails, the old token may still do.
  const bool is_due = is_due_for_renewal(login);
  if (is_due) renew();
  http::Response response = sender(with_token(request, token));
  if (response.status == unauthorized && !is_due && !token.empty() &&
      token != useless_token_.get()) {
    renew();
    if (failure.empty() && !token.empty()) response = sender(with_token(request, token));
  }
  if (response.status == unauthorized && !failure.empty()) {
    throw Error("needs its login renewed, which failed. {} If that lasts: {}", failure,
                login_advice(server_));
  }
  useless_token_.update(
      [&](std::string& useless) { useless = response.status == unauthorized ? token : ""; });
  return response;
}

std::string Authorizer::explain_refusal(const http::Response& response,
                                        const std::stop_token& stop) const {
  if (!can_log_in(server_))
    return fmt::format("answered {}. Check its token_env or headers", response.status);
  const Challenge challenge = Challenge::parse(response.header("www-authenticate"));
  const bool lacks_scope = challenge.error == "insufficient_scope";
  if (response.status != unauthorized && !lacks_scope) {
    return fmt::format("answered {}: {}", response.status,
                       shown(without_credentials(response.excerpt, server_)));
  }
  if (!challenge.is_bearer) {
    return fmt::format("answered 401. Check its token_env or headers, or try /mcp login {}.",
                       server_.name);
  }
  keep_for_next_login(server_, challenge, stop);
  if (!lacks_scope) return fmt::format("{}. {}", needs_login, login_advice(server_));
  return fmt::format("{} that allows more ({}). {}", needs_login,
                     shown(join_scopes(challenge.scopes)), login_advice(server_));
}

}  // namespace galley::mcp::oauth
