#include "network/proxy_request.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

constexpr Port http_port = 80;

void parse_target(std::string_view target, ProxyRequest& request) {
  constexpr std::string_view scheme = "http://";
  if (!request.is_tunnel()) {
    if (!same_name(target.substr(0, scheme.size()), scheme)) throw Error("is not an http:// URL");
    target.remove_prefix(scheme.size());
    const size_t end = std::min(target.find_first_of("/?"), target.size());
    request.path = target.substr(end);
    if (!request.path.starts_with('/')) request.path.insert(0, "/");
    target = target.substr(0, end);
    target.remove_prefix(target.rfind('@') + 1);
  }
  request.destination = Destination::parse(target);
  if (request.destination.port == 0 && request.is_tunnel()) throw Error("has no port");
  if (request.destination.port == 0) request.destination.port = http_port;
}

std::string authority_of(const Destination& destination) {
  const std::string text = destination.text();
  return destination.port == http_port ? text.substr(0, text.rfind(':')) : text;
}

size_t parse_length(const std::string& value) {
  std::istringstream text(value);
  size_t length = 0;
  if (value.find_first_not_of("0123456789 \t\r") != std::string::npos || !(text >> length) ||
      !(text >> std::ws).eof()) {
    throw Error("has a malformed length");
  }
  return length;
}

/// After any other upgrade, which servers mostly decline, clients use the connection again.
bool asks_for_websocket(const std::string& value) {
  std::string protocol;
  std::istringstream(value) >> protocol;
  return same_name(protocol, "websocket");
}

/// A server that strips some other byte from a name could find a second Host or length.
bool is_header_name(std::string_view name) {
  const auto is_visible = [](char byte) { return byte > ' ' && byte <= '~'; };
  return !name.empty() && std::ranges::all_of(name, is_visible);
}

std::string name_of_header(const std::string& line) {
  std::string name = line.substr(0, line.find(':'));
  if (name.size() == line.size() || !is_header_name(name) || line.find('\r') != line.size() - 1)
    throw Error("has a malformed header");
  return name;
}

std::string without_scheme(const std::string& authorization) {
  std::string scheme;
  std::string credentials;
  std::istringstream(authorization) >> scheme >> credentials;
  return credentials;
}

bool is_set_by_proxy(std::string_view name) {
  return same_name(name, "Host") || same_name(name, "Connection") ||
         same_name(name, "Keep-Alive") || same_name(name.substr(0, 6), "Proxy-");
}

/// Ends the connection after one request, since the next could be for another host.
void parse_headers(std::istream& lines, ProxyRequest& request) {
  bool has_length = false;
  bool upgrades = false;
  for (std::string line; std::getline(lines, line) && line != "\r";) {
    const std::string name = name_of_header(line);
    const std::string value = line.substr(name.size() + 1);
    if (same_name(name, "Proxy-Authorization")) request.login = without_scheme(value);
    if (same_name(name, "Upgrade")) {
      if (!asks_for_websocket(value)) continue;
      upgrades = true;
    }
    if (same_name(name, "Content-Length")) {
      if (std::exchange(has_length, true)) throw Error("has two lengths");
      if (request.body_size) request.body_size = parse_length(value);
    }
    if (upgrades || same_name(name, "Transfer-Encoding")) request.body_size.reset();
    if (!is_set_by_proxy(name)) request.headers += line + "\n";
  }
  request.headers += upgrades ? "Connection: Upgrade\r\n" : "Connection: close\r\n";
}

std::string authorization(const std::string& credentials) {
  return credentials.empty() ? "" : fmt::format("Proxy-Authorization: Basic {}\r\n", credentials);
}

}  // namespace

ProxyRequest ProxyRequest::parse(std::string_view head) {
  if (head.find('\0') != std::string_view::npos) throw Error("has a NUL in its head");
  std::istringstream lines{std::string(head)};
  std::string first_line;
  std::getline(lines, first_line);
  ProxyRequest request;
  std::string target;
  std::istringstream(first_line) >> request.method >> target >> request.version;
  if (!request.version.starts_with("HTTP/1.")) throw Error("is not HTTP/1");
  parse_target(target, request);
  parse_headers(lines, request);
  return request;
}

std::string ProxyRequest::for_server() const {
  return fmt::format("{} {} {}\r\nHost: {}\r\n{}\r\n", method, path, version,
                     authority_of(destination), headers);
}

std::string ProxyRequest::for_proxy(const std::string& credentials) const {
  return fmt::format("{0} http://{1}{2} {3}\r\nHost: {1}\r\n{4}{5}\r\n", method,
                     authority_of(destination), path, version, authorization(credentials), headers);
}

std::string tunnel_request(const Destination& destination, const std::string& credentials) {
  return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", destination.text(),
                     authorization(credentials));
}

std::string proxy_response(int status, std::string_view body) {
  const char* client_fault = status == 403 ? "Forbidden" : "Bad Request";
  // Clients drop the body of a failed CONNECT, so the reason is in a header too.
  return fmt::format(
      "HTTP/1.1 {} {}\r\nGalley-Proxy-Error: {}\r\n"
      "Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}\n",
      status, status >= 500 ? "Bad Gateway" : client_fault,
      body.substr(0, body.find_first_of("\r\n")), body.size() + 1, body);
}

}  // namespace galley::sandbox
