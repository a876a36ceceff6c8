#pragma once

#include <memory>

#include "galley/sandbox/access_requests.hpp"
#include "galley/sandbox/command.hpp"
#include "network/command_loopback.hpp"

namespace galley::sandbox {

/// The only ways in and out of a sandbox's network: the proxy, local ports and forwarded ports. It
/// owns the thread that serves them. One thread at a time may call it.
class Network {
 public:
  virtual ~Network() = default;

  /// The proxy listens on this port of the sandbox's loopback.
  virtual Port proxy_port() const = 0;
  /// Returns the local ports that are already in use in the sandbox. The next call retries those.
  virtual std::vector<Port> set_policy(Openness openness, const Reach& reach,
                                       const HostsByLogin& exclusive_hosts) = 0;
  /// Listens on this machine, on `outside` if that is free. Returns the port.
  virtual Port forward(Port outside, Port inside) = 0;
  virtual Fd connect_to_proxy(const std::vector<HostPattern>& granted) = 0;
  virtual std::vector<Refusal> take_refusals() = 0;
};

/// `environment` names the user's own proxy, if any. Galley's proxy never takes one of the ports in
/// `rules`.
std::unique_ptr<Network> start_network(CommandLoopback inside, Environment environment,
                                       const Rules& rules, AccessRequests& requests);

/// Whether commands reach other hosts through the proxy.
bool needs_proxy(const Policy& policy);

}  // namespace galley::sandbox
