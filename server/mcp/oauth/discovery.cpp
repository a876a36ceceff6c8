#include "mcp/oauth/discovery.hpp"

#include <vector>

#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/credentials.hpp"
#include "mcp/oauth/address.hpp"
#include "mcp/oauth/requests.hpp"

namespace galley::mcp::oauth {
namespace {

constexpr int redirect_limit = 3;

std::set<std::string> words_in(const Json& object, std::string_view key) {
  std::set<std::string> words;
  for (const Json& word : list_in(object, key)) {
    if (word.is_string()) words.merge(parse_scopes(word.get<std::string>()));
  }
  return words;
}

/// Sends a request that has no effect, and no token.
Challenge request_challenge(const config::McpServer& server, const std::stop_token& stop) {
  http::Request ping{.url = server.url,
                     .headers = header_lines(server),
                     .body = R"({"jsonrpc": "2.0", "id": 0, "method": "ping"})"};
  ping.headers.emplace_back("Content-Type: application/json");
  return Challenge::parse(send_for(server, ping, stop).head.header("www-authenticate"));
}

/// Returns the first of the documents that has the member `key`, or null.
Json first_document(const config::McpServer& server, const std::vector<std::string>& urls,
                    std::string_view key, const std::stop_token& stop) {
  for (std::string url : urls) {
    for (int redirects = 0; !url.empty() && redirects <= redirect_limit; ++redirects) {
      const Reply reply = send_for(server, {.url = url}, stop);
      if (reply.head.is_success() && reply.body.contains(key)) return reply.body;
      url = reply.head.redirect_url;
    }
  }
  return nullptr;
}

Json resource_document(const config::McpServer& server, const std::string& named_url,
                       const std::stop_token& stop) {
  const Address address = Address::parse(server.url);
  const std::string well_known = address.origin + "/.well-known/oauth-protected-resource";
  std::vector<std::string> urls;
  if (!named_url.empty()) urls.push_back(named_url);
  if (!address.path.empty()) urls.push_back(well_known + address.path);
  urls.push_back(well_known);
  return first_document(server, urls, "resource", stop);
}

Json authority_document(const config::McpServer& server, const std::string& issuer,
                        const std::stop_token& stop) {
  check_address(issuer, server.url);
  const auto [origin, path, host] = Address::parse(issuer);
  std::vector<std::string> urls = {origin + "/.well-known/oauth-authorization-server" + path,
                                   origin + "/.well-known/openid-configuration" + path};
  if (!path.empty()) urls.push_back(origin + path + "/.well-known/openid-configuration");
  return first_document(server, urls, "issuer", stop);
}

/// The two must be identical, but that URL libraries add a slash to a bare host.
void check_issuer(const std::string& stated, const std::string& wanted) {
  if (stated == wanted) return;
  if (Address::parse(wanted).path.empty() && (stated + '/' == wanted || stated == wanted + '/'))
    return;
  throw Error("The authorization server {} calls itself {}, so it is not used.", shown(wanted),
              shown(stated));
}

Authority read_authority(const Json& document, const config::McpServer& server) {
  const std::string issuer = text_in(document, "issuer");
  if (!words_in(document, "code_challenge_methods_supported").contains("S256"))
    throw Error("{} does not offer PKCE with S256, which MCP requires.", shown(issuer));
  const auto endpoint = [&](const char* key, bool is_required) {
    std::string url = text_in(document, key);
    if (url.empty() && is_required) throw Error("{} names no {}.", shown(issuer), key);
    if (!url.empty()) check_address(url, server.url);
    return url;
  };
  Authority authority{.issuer = issuer};
  authority.authorization_endpoint = endpoint("authorization_endpoint", true);
  authority.token_endpoint = endpoint("token_endpoint", true);
  authority.registration_endpoint = endpoint("registration_endpoint", false);
  authority.revocation_endpoint = endpoint("revocation_endpoint", false);
  authority.auth_methods = words_in(document, "token_endpoint_auth_methods_supported");
  authority.scopes = words_in(document, "scopes_supported");
  authority.takes_client_metadata =
      member(document, "client_id_metadata_document_supported") == true;
  authority.names_itself =
      member(document, "authorization_response_iss_parameter_supported") == true;
  return authority;
}

/// A server that could name another as its resource would get a token that is good there.
std::string resource_in(const Json& document, const Address& server) {
  if (document.is_null()) return server.origin + server.path;
  std::string resource = text_in(document, "resource");
  if (Address::parse(resource).covers(server)) return resource;
  throw Error("The server asks for a token for {}, which is not its own address.", shown(resource));
}

}  // namespace

Discovery discover(const config::McpServer& server, const std::string& known_metadata,
                   const std::stop_token& stop) {
  const Challenge challenge = request_challenge(server, stop);
  const std::string& named_url =
      challenge.resource_metadata.empty() ? known_metadata : challenge.resource_metadata;
  const Json document = resource_document(server, named_url, stop);
  const Address address = Address::parse(server.url);
  Discovery found{.resource = resource_in(document, address), .scopes = challenge.scopes};
  if (found.scopes.empty()) found.scopes = words_in(document, "scopes_supported");

  // A server of version 2025-03-26 has no such document, and is its own authorization server.
  const Json& issuers = list_in(document, "authorization_servers");
  const bool names_issuer = !issuers.empty() && issuers.front().is_string();
  const std::string issuer = names_issuer ? issuers.front().get<std::string>() : address.origin;
  const Json metadata = authority_document(server, issuer, stop);
  if (metadata.is_null() && names_issuer)
    throw Error("The authorization server {} publishes no metadata.", shown(issuer));
  if (metadata.is_null())
    throw Error("{} offers no OAuth login. If it needs a token, set its token_env.", server.name);
  check_issuer(text_in(metadata, "issuer"), issuer);
  found.authority = read_authority(metadata, server);
  return found;
}

}  // namespace galley::mcp::oauth
