// An input is the head of a request. It is also tried as a host.
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "network/proxy_request.hpp"
#include "target.hpp"

namespace galley::fuzz {
namespace {

using sandbox::Destination;
using sandbox::ProxyRequest;

void check_destination(const Destination& destination) {
  require(Destination::parse(destination.text()) == destination, "a host has one usual form");
  const sandbox::HostPattern own{destination};
  require(own.matches(destination), "a host's pattern matches it");
  require(!own.matches({"x" + destination.host, destination.port}), "it matches no longer name");
  require(permit_for(destination, sandbox::Openness::closed, {}) == sandbox::Permit::none,
          "a closed sandbox reaches nothing");
}

/// The values of a header, as the most lenient of servers would find them.
std::vector<std::string_view> header_values(std::string_view head, std::string_view name) {
  std::vector<std::string_view> values;
  for (const std::string_view line : split_lines(head.substr(head.find('\n')))) {
    const size_t colon = line.find(':');
    const std::string_view found = line.substr(0, colon);
    const auto is_printable = [](char byte) { return byte > ' ' && byte < '\x7F'; };
    require(colon == std::string_view::npos || std::ranges::all_of(found, is_printable),
            "a header's name has nothing that a server might strip");
    if (sandbox::same_name(found, name)) values.push_back(trim(line.substr(colon + 1)));
  }
  return values;
}

void check_passed_on(const std::string& head, const ProxyRequest& request) {
  require(head.find("\r\n\r\n") == head.size() - 4, "one head is passed on");
  require(!has_nul(head), "it has no NUL");
  for (const std::string_view line : split_lines(head)) {
    require(line.find('\r') == line.size() - 2, "each line ends in CRLF, and has no other CR");
  }
  const auto hosts = header_values(head, "Host");
  require(hosts.size() == 1, "it names one host");
  Destination named = Destination::parse(hosts.front());
  if (named.port == 0) named.port = 80;
  require(named == request.destination, "that host is the one that was judged");
  require(header_values(head, "Proxy-Authorization").empty(), "no credentials are passed on");
  if (!request.body_size) return;
  const auto lengths = header_values(head, "Content-Length");
  require(lengths.size() <= 1 && header_values(head, "Transfer-Encoding").empty(),
          "a body of known size has one framing");
  require(request.body_size == (lengths.empty() ? 0 : parse_count(lengths.front())),
          "the server expects as many bytes as the proxy");
}

void check_proxy(std::string_view input) {
  if (const auto pattern = unless_refused([&] { return sandbox::HostPattern::parse(input); })) {
    check_destination(pattern->base);
    require(!pattern->is_wildcard || !pattern->matches(pattern->base), "* stands for something");
  }
  std::string head = std::string(input) + "\r\n\r\n";
  head.resize(head.find("\r\n\r\n") + 4);
  const auto request = unless_refused([&] { return ProxyRequest::parse(head); });
  if (!request) return;
  check_destination(request->destination);
  if (request->is_tunnel()) {
    const auto next = ProxyRequest::parse(tunnel_request(request->destination, ""));
    return require(next.destination == request->destination, "a tunnel keeps its destination");
  }
  check_passed_on(request->for_server(), *request);
  check_passed_on(request->for_proxy(""), *request);
  require(ProxyRequest::parse(request->for_proxy("")).for_server() == request->for_server(),
          "a second proxy would make the same request");
}

}  // namespace

Target proxy_target() {
  return {"proxy",
          check_proxy,
          {"GET http://user@Example.com./a?b HTTP/1.1\r\nHost: other.org\r\nAccept: */*",
           "POST http://[::1]:8080 HTTP/1.0\r\nContent-Length: 12\r\nProxy-Authorization: x",
           "PUT http://0x7f.1/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\nConnection: keep-alive",
           "GET http://a.org/ HTTP/1.1\r\nUpgrade: websocket", "CONNECT example.com:443 HTTP/1.1",
           "*.example.com:8443", "[::ffff:10.0.0.1]:80"}};
}

}  // namespace galley::fuzz
