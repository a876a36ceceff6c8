#include <boost/asio/ip/network_v4.hpp>
#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "ascii.hpp"
#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "network/proxy_request.hpp"

namespace galley::sandbox {
namespace {

std::string first_of(const Environment& environment, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const auto found = environment.find(name);
    if (found != environment.end() && !found->second.empty()) return found->second;
  }
  return "";
}

bool is_in_network(const std::string& host, const std::string& range) {
  namespace ip = boost::asio::ip;
  boost::system::error_code no_range;
  boost::system::error_code no_address;
  const ip::network_v4 network = ip::make_network_v4(range, no_range);
  const ip::address_v4 address = ip::make_address_v4(host, no_address);
  return !no_range && !no_address &&
         ip::network_v4(address, network.prefix_length()).canonical() == network.canonical();
}

bool is_exempt(const Destination& destination, std::string no_proxy) {
  std::ranges::replace(no_proxy, ',', ' ');
  std::istringstream entries(ascii_lower(no_proxy));
  for (std::string entry; entries >> entry;) {
    if (entry == "*" || is_in_network(destination.host, entry)) return true;
    entry.erase(0, entry.find_first_not_of("*."));
    for (const std::string& name : {destination.host, destination.text()}) {
      if (name == entry || name.ends_with("." + entry)) return true;
    }
  }
  return false;
}

std::string part_of(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, CURLU_URLDECODE | CURLU_DEFAULT_PORT);
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

Upstream parse_upstream(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  const std::string whole = text.find("://") == std::string::npos ? "http://" + text : text;
  if (curl_url_set(url.get(), CURLUPART_URL, whole.c_str(), 0) != CURLUE_OK ||
      part_of(url.get(), CURLUPART_SCHEME) != "http") {
    throw Error("the user's own proxy is not an http:// one, the only kind that Galley chains to");
  }
  const std::string user = part_of(url.get(), CURLUPART_USER);
  return {Destination::parse(part_of(url.get(), CURLUPART_HOST) + ":" +
                             part_of(url.get(), CURLUPART_PORT)),
          user.empty() ? "" : to_base64(user + ":" + part_of(url.get(), CURLUPART_PASSWORD))};
}

}  // namespace

std::optional<Upstream> upstream_for(const Destination& destination, bool is_tunnel,
                                     const Environment& environment) {
  const std::string proxy =
      is_tunnel ? first_of(environment, {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
                : first_of(environment, {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"});
  if (proxy.empty() || destination.is_loopback() ||
      is_exempt(destination, first_of(environment, {"no_proxy", "NO_PROXY"}))) {
    return std::nullopt;
  }
  return parse_upstream(proxy);
}

}  // namespace galley::sandbox
