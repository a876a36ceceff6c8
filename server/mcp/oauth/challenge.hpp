#pragma once

#include <set>
#include <string>
#include <string_view>

namespace galley::mcp::oauth {

using Scopes = std::set<std::string>;

/// Splits a list at its spaces, and drops what cannot be a scope.
Scopes parse_scopes(std::string_view list);
std::string join_scopes(const Scopes& scopes);

/// What a WWW-Authenticate header says for the scheme Bearer.
struct Challenge {
  bool is_bearer = false;
  std::string error;
  std::string resource_metadata;
  Scopes scopes;

  static Challenge parse(std::string_view header);
};

}  // namespace galley::mcp::oauth
