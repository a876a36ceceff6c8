#include "mcp/oauth/address.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"

namespace galley::mcp::oauth {

Address Address::parse(const std::string& url) {
  const std::string plain = http::printable_url(url);
  if (!plain.starts_with("https://") && !plain.starts_with("http://"))
    throw Error("\"{}\" is not an http or https URL.", shown(plain));
  const size_t host_start = plain.find("//") + 2;
  const size_t path_start = std::min(plain.find('/', host_start), plain.size());
  Address address{.origin = lower_case(plain.substr(0, path_start)),
                  .path = plain.substr(path_start, plain.find('#') - path_start),
                  .host = http::destination_of(plain)};
  if (address.origin.ends_with(plain.starts_with("https:") ? ":443" : ":80"))
    address.origin.resize(address.origin.rfind(':'));
  if (address.path.ends_with('/')) address.path.pop_back();
  return address;
}

bool Address::covers(const Address& other) const {
  return origin == other.origin && (other.path + '/').starts_with(path + '/');
}

void check_address(const std::string& url, const std::string& server_url) {
  using sandbox::AddressClass;
  const Address address = Address::parse(url);
  const size_t host_end = url.find_first_of("/?", url.find("//") + 2);
  // A browser may find another host in such a URL than libcurl does.
  if (!is_one_word(url) || url.find_first_of("\\#") != std::string::npos ||
      url.find('@') < host_end)
    throw Error("\"{}\" is not a plain URL.", shown(http::printable_url(url)));
  const sandbox::Destination server = http::destination_of(server_url);
  if (address.host.is_loopback() || address.host.host.ends_with(".localhost")) {
    if (server.is_loopback()) return;
    throw Error("The server is remote, but sends the login to {} on this machine.", address.origin);
  }
  if (!address.origin.starts_with("https:"))
    throw Error("A login needs HTTPS, which {} does not use.", address.origin);
  const auto kind = sandbox::classify_address(address.host.host);
  if (kind == AddressClass::link_local || kind == AddressClass::reserved)
    throw Error("The server sends the login to {}, a reserved address.", address.origin);
}

std::string encode_fields(const Fields& fields) {
  std::string text;
  for (const auto& [name, value] : fields) {
    if (value.empty()) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, url_encoded(value));
  }
  return text;
}

Fields query_of(std::string_view url) {
  url = url.substr(0, url.find('#'));
  const size_t mark = url.find('?');
  Fields fields;
  if (mark == std::string_view::npos) return fields;
  for (std::string field : split(url.substr(mark + 1), '&')) {
    std::ranges::replace(field, '+', ' ');
    const size_t equals = field.find('=');
    if (equals == std::string::npos) continue;
    fields.emplace(url_decoded(field.substr(0, equals)), url_decoded(field.substr(equals + 1)));
  }
  return fields;
}

bool is_one_word(std::string_view text) {
  const auto is_printable = [](char letter) { return letter > ' ' && letter <= '~'; };
  return !text.empty() && std::ranges::all_of(text, is_printable);
}

std::string shown(std::string_view text) {
  return visible_line(shorten(to_utf8(trim(text)), 300));
}

}  // namespace galley::mcp::oauth
