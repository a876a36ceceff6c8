#pragma once

#include <memory>
#include <string>
#include <vector>

#include "galley/sandbox/hosts.hpp"

namespace galley::http {

struct KeyedServer {
  /// A request's path is appended to this, and can never lead above it. It may have a query.
  std::string base_url;
  std::string key;
  /// The header for the key, in lower case. If this is empty, it is the one that had the token.
  std::string key_header;
  /// Each request also gets these, which have the form `Name: value`.
  std::vector<std::string> headers;
};

/// A reverse proxy on this machine's loopback, for a client that must not have an API key. It
/// passes on the requests that carry its random token, with the key in place of that. It owns its
/// threads, and destroying it ends all requests.
class KeyProxy {
 public:
  explicit KeyProxy(KeyedServer server);
  ~KeyProxy();

  sandbox::Port port() const;
  const std::string& token() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace galley::http
