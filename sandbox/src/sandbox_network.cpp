// The methods of `Sandbox` that manage its proxy and its forwarded ports.
#include <algorithm>
#include <utility>

#include "confinement/launch_context.hpp"
#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "machine/machine_host.hpp"
#include "network/network.hpp"
#include "ssh/server_access.hpp"

namespace galley::sandbox {

bool needs_proxy(const Policy& policy) {
  // A container or a VM has no other way out, even if the network is open.
  if (policy.machine) return true;
  return policy.isolation != Isolation::none && policy.rules.network != Openness::open;
}

/// The caller holds the mutex, as for `update_network` and `collect_refusals`.
Network& Sandbox::network() {
  if (network_) return *network_;
  network_ = start_network({draft_.namespaces(), machine_.get()}, policy_.environment,
                           policy_.rules, access_requests_);
  for (const auto& [outside, port] : std::exchange(forwards_, {})) {
    forwards_.emplace(network_->forward(outside, port), port);
  }
  return *network_;
}

/// Returns the ports of this machine whose numbers are in use in the sandbox.
std::vector<Port> Sandbox::update_network() {
  if (!network_) return {};
  Reach reach = policy_.rules.reach;
  HostsByLogin exclusive_hosts;
  for (const Running& running : running_) {
    reach.add(running.reach);
    Reach own{.hosts = running.exclusive_hosts};
    own.add({.hosts = running.ssh_servers->hosts()});
    if (!running.proxy_login.empty()) exclusive_hosts[to_base64(running.proxy_login)] = own.hosts;
  }
  // A port that is both local and forwarded would connect to itself.
  std::erase_if(reach.ports, [&](Port port) { return forwards_.contains(port); });
  std::vector<Port> open_ports = reach.ports;
  open_ports.push_back(network_->proxy_port());
  loopback_->set_open_ports(std::move(open_ports));
  return network_->set_policy(policy_.rules.network, reach, exclusive_hosts);
}

void Sandbox::collect_refusals() {
  if (!network_) return;
  for (Refusal& refusal : network_->take_refusals()) {
    if (std::ranges::count(refusals_, refusal) == 0) refusals_.push_back(std::move(refusal));
  }
}

Port Sandbox::forward(Port port) {
  const std::lock_guard lock(mutex_);
  if (!needs_proxy(policy_) || !has_own_loopback()) return port;
  if (std::ranges::count(policy_.rules.reach.ports, port) > 0) {
    throw Error("Port {} is one of this machine's own, by local_ports, so it cannot be forwarded.",
                port);
  }
  Network& started = network();
  for (const auto& [outside, inside] : forwards_) {
    if (inside == port) return outside;
  }
  return forwards_.emplace(started.forward(port, port), port).first->first;
}

std::optional<Port> Sandbox::forwarded(Port port) const {
  const std::lock_guard lock(mutex_);
  if (!needs_proxy(policy_) || !has_own_loopback()) return port;
  for (const auto& [outside, inside] : forwards_) {
    if (inside == port) return outside;
  }
  return std::nullopt;
}

Fd Sandbox::connect_to_proxy(const std::vector<HostPattern>& granted) {
  const std::lock_guard lock(mutex_);
  Network& started = network();
  update_network();
  return started.connect_to_proxy(granted);
}

bool Sandbox::has_refusals() {
  return !refusals().empty();
}

std::vector<Refusal> Sandbox::refusals() {
  const std::lock_guard lock(mutex_);
  collect_refusals();
  return refusals_;
}

std::vector<Refusal> Sandbox::take_refusals() {
  const std::lock_guard lock(mutex_);
  collect_refusals();
  return std::exchange(refusals_, {});
}

void Sandbox::stop_idle_proxy() {
  launchers_->clear();
  const std::lock_guard lock(mutex_);
  if (!running_.empty()) return;
  collect_refusals();
  network_.reset();
  loopback_->forget_listeners();
}

}  // namespace galley::sandbox
