#pragma once

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// The head of a request to an HTTP proxy.
struct ProxyRequest {
  Destination destination;
  std::string method;
  /// The path includes the query. It is empty for a tunnel.
  std::string path;
  std::string version;
  /// These are the headers to pass on, each with its line ending.
  std::string headers;
  /// The size is unset if the head does not say where the request ends.
  std::optional<size_t> body_size = 0;
  /// The client's Basic credentials for this proxy, still encoded. They are not passed on.
  std::string login;

  bool is_tunnel() const { return method == "CONNECT"; }

  /// Throws an `Error` that says how the head is malformed.
  static ProxyRequest parse(std::string_view head);
  /// These two return the head to send on, to the server itself or to the user's own proxy.
  std::string for_server() const;
  std::string for_proxy(const std::string& credentials) const;
};

std::string tunnel_request(const Destination& destination, const std::string& credentials);
std::string proxy_response(int status, std::string_view body);

/// A proxy of the user's own.
struct Upstream {
  Destination address;
  /// The credentials for Basic authentication are already encoded. They may be empty.
  std::string credentials;
};

/// Returns the proxy that the environment names for a destination. Throws unless it is an HTTP one.
std::optional<Upstream> upstream_for(const Destination& destination, bool is_tunnel,
                                     const Environment& environment);

}  // namespace galley::sandbox
