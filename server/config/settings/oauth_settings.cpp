#include "base/text.hpp"
#include "config/oauth.hpp"
#include "config/settings.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

std::string redirect_url_of(const Assignment& assignment) {
  const std::string& url = text_of(assignment);
  for (const std::string_view start : {"http://127.0.0.1:", "http://localhost:"}) {
    if (!url.starts_with(start)) continue;
    const std::string rest = url.substr(start.size());
    const size_t port = parse_count(rest.substr(0, rest.find('/'))).value_or(0);
    if (port > 0 && port <= 65535 && url.find_first_of("?# ") == std::string::npos) return url;
  }
  throw Error("must be on 127.0.0.1 or localhost, as in http://127.0.0.1:8123/callback");
}

std::string client_metadata_url_of(const Assignment& assignment) {
  constexpr std::string_view scheme = "https://";
  const std::string& url = text_of(assignment);
  if (url.starts_with(scheme) && url.find('/', scheme.size()) < url.size() - 1) return url;
  throw Error("must be an https URL with a path");
}

}  // namespace

void OAuthSettings::assign(const std::string& key, const Assignment& assignment) {
  if (key == "client_id") {
    client_id = text_of(assignment);
  } else if (key == "client_secret_env") {
    client_secret_env = text_of(assignment);
  } else if (key == "client_metadata_url") {
    client_metadata_url = client_metadata_url_of(assignment);
  } else if (key == "redirect_url") {
    redirect_url = redirect_url_of(assignment);
  } else if (key == "scopes") {
    scopes = list_of(assignment);
  } else {
    throw Error(
        "is not a setting. The table oauth has client_id, client_secret_env, client_metadata_url, "
        "redirect_url and scopes");
  }
}

}  // namespace galley::config
