#pragma once

#include <memory>

#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {

/// The only ways through a sandbox's loopback: the proxy, local ports and forwarded ports. They
/// are served by one thread of its own. Its methods are for one thread at a time.
class Network {
 public:
  /// Makes an unconnected TCP socket of an address family on the sandbox's side. Empty if the
  /// sandbox shares this machine's loopback, on which only the proxy is then needed.
  using SocketMaker = std::function<Fd(int family)>;

  /// `environment` names the user's own proxy, if any. The proxy keeps off the ports of `rules`.
  Network(SocketMaker inside, Environment environment, const Rules& rules);
  ~Network();
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  /// On the sandbox's loopback.
  Port proxy_port() const;
  /// Returns the ports that are in use in the sandbox. The next call tries those again.
  std::vector<Port> set_policy(Openness openness, const Reach& reach);
  /// Listens on this machine, on `outside` if that is free. Returns the port.
  Port forward(Port outside, Port inside);
  Fd connect_to_proxy(const std::vector<HostPattern>& granted);
  std::vector<Refusal> take_refusals();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace galley::sandbox
