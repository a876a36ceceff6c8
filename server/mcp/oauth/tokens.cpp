#include "mcp/oauth/tokens.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <utility>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/oauth/requests.hpp"

namespace galley::mcp::oauth {
namespace {

constexpr std::int64_t renewal_margin_s = 60;
constexpr auto renewal_grace = std::chrono::seconds(5);

Reply post_as_client(const config::McpServer& server, const std::string& url,
                     const ClientIdentity& client, Fields fields, const std::stop_token& stop) {
  http::Request request{.url = url};
  request.headers = {"Content-Type: application/x-www-form-urlencoded"};
  if (client.auth_method == "client_secret_basic") {
    const std::string pair = url_encoded(client.id) + ':' + url_encoded(client.secret);
    request.headers.push_back("Authorization: Basic " + sandbox::to_base64(pair));
  } else {
    fields["client_id"] = client.id;
    if (client.auth_method != "none") fields["client_secret"] = client.secret;
  }
  request.body = encode_fields(fields);
  return send_for(server, request, stop);
}

Reply request_tokens(const config::McpServer& server, const Login& login, Fields grant,
                     const std::stop_token& stop) {
  grant["resource"] = login.resource;
  return post_as_client(server, login.token_endpoint, login.client, std::move(grant), stop);
}

/// Some servers write the number as a string.
std::int64_t lifetime_in(const Json& body) {
  const size_t written = parse_count(text_in(body, "expires_in")).value_or(0);
  return std::max<std::int64_t>(count_in(body, "expires_in"), static_cast<std::int32_t>(written));
}

void take_tokens(Login& login, const Reply& reply, const config::McpServer& server) {
  const std::string token = text_in(reply.body, "access_token");
  if (!reply.head.is_success() || token.empty())
    throw Error("{} gave no token: {}.", shown(login.issuer), refusal_in(reply, server));
  const std::string type = lower_case(text_in(reply.body, "token_type"));
  if (!is_one_word(token) || (!type.empty() && type != "bearer"))
    throw Error("{} gave a token that is not a bearer token.", shown(login.issuer));
  login.access_token = token;
  // A server that does not rotate the refresh token may leave it out.
  const std::string refresh_token = text_in(reply.body, "refresh_token");
  if (!refresh_token.empty()) login.refresh_token = refresh_token;
  const std::int64_t lifetime = lifetime_in(reply.body);
  const std::int64_t use = std::max(lifetime - renewal_margin_s, lifetime / 2);
  login.renew_at = lifetime > 0 ? std::time(nullptr) + use : 0;
}

/// The server may already have retired the old refresh token, so its reply outlasts a stop briefly.
Reply request_renewal(const config::McpServer& server, const Login& login,
                      const std::stop_token& stop) {
  std::stop_source late;
  Countdown grace([&late] { late.request_stop(); });
  const std::stop_callback on_stop(stop, [&grace] { grace.start(renewal_grace); });
  const Fields grant = {{"grant_type", "refresh_token"}, {"refresh_token", login.refresh_token}};
  return request_tokens(server, login, grant, late.get_token());
}

bool ends_login(const Reply& reply) {
  const std::string error = text_in(reply.body, "error");
  return error == "invalid_grant" || error == "invalid_client" || error == "unauthorized_client";
}

void revoke_tokens(const config::McpServer& server, const Login& login,
                   const std::stop_token& stop) {
  const auto revoke = [&](const std::string& token, const char* kind) {
    const Fields fields = {{"token", token}, {"token_type_hint", kind}};
    return post_as_client(server, login.revocation_endpoint, login.client, fields, stop);
  };
  if (login.revocation_endpoint.empty()) throw Error("The server offers no way to revoke them.");
  const bool can_renew = !login.refresh_token.empty();
  const Reply reply = can_renew ? revoke(login.refresh_token, "refresh_token")
                                : revoke(login.access_token, "access_token");
  if (!reply.head.is_success()) throw Error("The server answered {}.", refusal_in(reply, server));
  // A server need not be able to revoke these, so its answer does not count.
  if (can_renew) revoke(login.access_token, "access_token");
}

}  // namespace

void redeem_code(const config::McpServer& server, Login login, const Fields& grant,
                 const std::stop_token& stop) {
  const Reply reply = request_tokens(server, login, grant, stop);
  take_tokens(login, reply, server);
  login.id = random_id();
  LoginLock(server, stop).write(login);
}

std::string renew_token(const config::McpServer& server, const std::string& old_token,
                        const std::stop_token& stop) {
  // A server takes a refresh token that comes twice for a stolen one, and ends the login. So only
  // the first process that gets the lock sends it, and the others find the result.
  const LoginLock lock(server, stop);
  Login login = read_login(server);
  if (login.access_token != old_token) return login.access_token;
  if (login.refresh_token.empty()) return "";
  const Reply reply = request_renewal(server, login, stop);
  if (ends_login(reply)) {
    login.access_token.clear();
    login.refresh_token.clear();
  } else {
    take_tokens(login, reply, server);
  }
  lock.write(login);
  return login.access_token;
}

bool is_due_for_renewal(const Login& login) {
  return !login.refresh_token.empty() && login.renew_at > 0 && login.renew_at <= std::time(nullptr);
}

std::string log_out(const config::McpServer& server, const std::stop_token& stop) {
  Login login;
  {
    const LoginLock lock(server, stop);
    login = read_login(server);
    lock.remove();
  }
  if (login.access_token.empty()) return fmt::format("You are not logged in to {}.", server.name);
  try {
    revoke_tokens(server, login, stop);
    return fmt::format("Logged out of {}.", server.name);
  } catch (const Error& failure) {
    return fmt::format("Logged out of {}. Its tokens are deleted here, but not revoked. {}",
                       server.name, failure.what());
  }
}

}  // namespace galley::mcp::oauth
