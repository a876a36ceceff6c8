#include "mcp/oauth/registration.hpp"

#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/oauth/address.hpp"
#include "mcp/oauth/requests.hpp"

namespace galley::mcp::oauth {
namespace {

std::string method_for_secret(const Authority& authority) {
  const bool needs_form = authority.auth_methods.contains("client_secret_post") &&
                          !authority.auth_methods.contains("client_secret_basic");
  return needs_form ? "client_secret_post" : "client_secret_basic";
}

ClientIdentity configured_client(const config::McpServer& server, const Authority& authority) {
  const config::OAuthSettings& settings = server.oauth;
  const Login earlier = read_login(server);
  if (earlier.client.id == settings.client_id && earlier.issuer != authority.issuer) {
    throw Error(
        "oauth.client_id belongs to {}, but the server now names {}. If that is right, log out "
        "first.",
        shown(earlier.issuer), shown(authority.issuer));
  }
  if (settings.client_secret_env.empty()) return {settings.client_id, "", "none"};
  if (settings.client_secret.empty())
    throw Error("{}, which oauth.client_secret_env names, is not set.", settings.client_secret_env);
  return {settings.client_id, settings.client_secret, method_for_secret(authority)};
}

Json registration_for(const Authority& authority, const std::string& redirect_url,
                      const Scopes& scopes) {
  const bool may_be_public =
      authority.auth_methods.empty() || authority.auth_methods.contains("none");
  Json wanted = {
      {"client_name", "Galley"},
      {"application_type", "native"},
      {"redirect_uris", Json::array({redirect_url})},
      {"grant_types", Json::array({"authorization_code", "refresh_token"})},
      {"response_types", Json::array({"code"})},
      {"token_endpoint_auth_method", may_be_public ? "none" : method_for_secret(authority)}};
  if (!scopes.empty()) wanted["scope"] = join_scopes(scopes);
  return wanted;
}

}  // namespace

ClientIdentity identify_client(const config::McpServer& server, const Authority& authority,
                               const std::string& redirect_url, const Scopes& scopes,
                               const std::stop_token& stop) {
  if (!server.oauth.client_id.empty()) return configured_client(server, authority);
  if (authority.takes_client_metadata && !server.oauth.client_metadata_url.empty())
    return {server.oauth.client_metadata_url, "", "none"};
  const std::string advice =
      fmt::format("Register a client there, and set mcp.{}.oauth.client_id.", server.name);
  if (authority.registration_endpoint.empty())
    throw Error("{} lets no client register itself. {}", shown(authority.issuer), advice);
  http::Request request{.url = authority.registration_endpoint};
  request.headers = {"Content-Type: application/json"};
  request.body = dump_json(registration_for(authority, redirect_url, scopes));
  const Reply reply = send_for(server, request, stop);
  ClientIdentity client{text_in(reply.body, "client_id"), text_in(reply.body, "client_secret"),
                        text_in(reply.body, "token_endpoint_auth_method")};
  if (!reply.head.is_success() || client.id.empty()) {
    throw Error("{} did not register Galley: {}. {}", shown(authority.issuer),
                refusal_in(reply, server), advice);
  }
  if (client.secret.empty()) client.auth_method = "none";
  if (client.auth_method.empty()) client.auth_method = method_for_secret(authority);
  return client;
}

}  // namespace galley::mcp::oauth
