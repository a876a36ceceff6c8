#pragma once

#include "galley/sandbox/access_requests.hpp"
#include "network/sockets.hpp"

namespace galley::sandbox {

/// The rules and surroundings of one connection to the proxy.
struct ProxyContext {
  Openness openness = Openness::closed;
  Reach reach;
  const Environment* environment = nullptr;
  /// This is null unless the client is a command with a loopback of its own.
  const CommandLoopback* inside = nullptr;
  std::function<void(const Refusal&)> on_refusal;
  /// If set, a connection to a host that is not allowed waits for an answer from here.
  AccessRequests* requests = nullptr;
  HostsByLogin exclusive_hosts;
};

/// Answers one request to the proxy. HTTPS is tunnelled unread.
Task<> serve_proxy(Socket client, ProxyContext context);

}  // namespace galley::sandbox
