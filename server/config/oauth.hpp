#pragma once

#include <string>
#include <vector>

namespace galley::config {

struct Assignment;

/// The table `[mcp.NAME.oauth]`. Most servers need none of it.
struct OAuthSettings {
  std::string client_id;
  std::string client_secret_env;
  /// Once the configuration is loaded, this is the value of `client_secret_env`.
  std::string client_secret;
  std::string client_metadata_url;
  std::string redirect_url;
  std::vector<std::string> scopes;

  void assign(const std::string& key, const Assignment& assignment);
  bool operator==(const OAuthSettings&) const = default;
};

}  // namespace galley::config
