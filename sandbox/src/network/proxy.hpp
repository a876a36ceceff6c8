#pragma once

#include "network/sockets.hpp"

namespace galley::sandbox {

/// The rules and surroundings of one connection to the proxy.
struct ProxyContext {
  Openness openness = Openness::closed;
  Reach reach;
  const Environment* environment = nullptr;
  /// This is null unless the client is a command in a network namespace of its own.
  const NamespaceFds* inside = nullptr;
  std::function<void(const Refusal&)> on_refusal;
};

/// Answers one request to the proxy. HTTPS is tunnelled unread.
Task<> serve_proxy(Socket client, ProxyContext context);

}  // namespace galley::sandbox
