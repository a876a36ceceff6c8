#include "mcp/credentials.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/oauth/login_file.hpp"
#include "secrets/masker.hpp"
#include "secrets/variables.hpp"

namespace galley::mcp {
namespace {

/// Not every value counts: taking a folder's name for a secret would garble all that mentions it.
bool looks_secret(const std::string& name) {
  constexpr std::array patterns = {"*KEY*",        "*PASS*", "*SECRET*", "*TOKEN*",
                                   "*CREDENTIAL*", "*AUTH*", "*COOKIE*", "*_PAT"};
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return ::fnmatch(pattern, name.c_str(), FNM_CASEFOLD) == 0;
  });
}

/// A path is no secret, even after such a flag as in `--no-auth /srv/app`.
bool is_path(const secrets::Secret& secret) {
  const std::string& value = secret.value;
  std::error_code unknown;
  return value.starts_with('/') && std::filesystem::exists(value, unknown);
}

/// Adds a URL's password, and what looks secret in its query.
void add_from_url(secrets::Secrets& found, const std::string& name, const std::string& url) {
  std::ranges::move(secrets::secrets_within(name, url), std::back_inserter(found));
  for (const std::string& parameter : split(url.substr(std::min(url.find('?'), url.size())), '&')) {
    const size_t equals = parameter.find('=');
    if (equals != std::string::npos && looks_secret(parameter.substr(0, equals)))
      found.push_back({name, parameter.substr(equals + 1)});
  }
}

/// Adds the secrets that the server's arguments hold, as in `--token VALUE` and `--token=VALUE`.
void add_from_arguments(secrets::Secrets& found, const config::McpServer& server) {
  const std::vector<std::string>& args = server.args;
  for (size_t at = 0; at < args.size(); ++at) {
    add_from_url(found, server.name, args[at]);
    const size_t equals = args[at].find('=');
    if (!args[at].starts_with("--") || !looks_secret(args[at].substr(0, equals))) continue;
    if (equals != std::string::npos) {
      found.push_back({server.name, args[at].substr(equals + 1)});
    } else if (at + 1 < args.size()) {
      found.push_back({server.name, args[at + 1]});
    }
  }
}

}  // namespace

secrets::Secrets credentials_of(const config::McpServer& server) {
  secrets::Secrets found = oauth::login_secrets(server);
  if (!server.oauth.client_secret.empty())
    found.push_back({server.oauth.client_secret_env, server.oauth.client_secret});
  for (const auto& [name, value] : server.env) {
    if (looks_secret(name) || std::ranges::count(server.env_pass, name) > 0)
      found.push_back({name, value});
    add_from_url(found, name, value);
  }
  for (const auto& [name, value] : server.headers) {
    // Without a scheme such as Bearer, which a server may leave out when it quotes the value.
    if (looks_secret(name)) found.push_back({name, value.substr(value.rfind(' ') + 1)});
  }
  add_from_url(found, server.name, server.url);
  add_from_arguments(found, server);
  // People name a variable in `.mcp.json` to keep a secret out of it, as they do with an env file.
  std::ranges::move(
      secrets::secrets_in_variables(server.expanded_variables, secrets::Source::env_file),
      std::back_inserter(found));
  std::erase_if(found, is_path);
  return found;
}

std::string without_credentials(std::string_view text, const config::McpServer& server) {
  return secrets::Masker(credentials_of(server)).mask(text);
}

std::vector<std::string> header_lines(const config::McpServer& server) {
  std::vector<std::string> lines = {"Accept: application/json, text/event-stream"};
  for (const auto& [name, value] : server.headers) {
    lines.push_back(fmt::format("{}: {}", name, value));
    if (lines.back().find_first_of("\r\n") != std::string::npos)
      throw Error("has a line break in its header {}", name);
  }
  return lines;
}

}  // namespace galley::mcp
