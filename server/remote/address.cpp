#include "remote/address.hpp"

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "policy/shell_script.hpp"

namespace galley::remote {
namespace {

constexpr std::string_view ssh_scheme = "ssh://";

Address split_url(const std::string& text) {
  const size_t slash = text.find('/', ssh_scheme.size());
  if (slash == std::string::npos) return {};
  const bool is_in_home = (text + "/").compare(slash, 3, "/~/") == 0;
  return {text, text.substr(0, slash), text.substr(is_in_home ? slash + 1 : slash)};
}

Address split_at_colon(const std::string& text) {
  const size_t opening = text.find('[');
  const size_t colon = text.find(':', opening < text.find(':') ? text.find(']') : 0);
  if (colon == std::string::npos || text.find('/') < colon) return {};
  std::string host = text.substr(0, colon);
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  return {text, host, text.substr(colon + 1)};
}

}  // namespace

Address Address::parse(const std::string& text) {
  Address address = text.starts_with(ssh_scheme) ? split_url(text) : split_at_colon(text);
  const std::string& host = address.host;
  // A ProxyCommand puts the host into a shell's command line.
  const bool is_plain = url_encoded(host, "@:/[]%+") == host && !host.starts_with('-');
  if (host.empty() || !is_plain || address.path.empty())
    throw Error("write it as HOST:PATH, as in devbox:src/app, or as ssh://HOST:PORT/PATH");
  if ((address.path + "/").starts_with("~/")) address.path.replace(0, 1, ".");
  return address;
}

std::string Address::as_option() const {
  return visible_line(policy::quote_words(std::vector<std::string>{"--remote", text}));
}

}  // namespace galley::remote
