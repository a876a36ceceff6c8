#include "ssh/server_access.hpp"

#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {
namespace ssh {

ServerAccess::ServerAccess(std::vector<SshServer> servers, const std::stop_token& stop)
    : servers_(std::move(servers)), pass_on_(stop, [this] { stop_.request_stop(); }) {}

std::vector<HostPattern> ServerAccess::hosts() const {
  const std::lock_guard lock(mutex_);
  std::vector<HostPattern> hosts;
  for (const SshServer& server : servers_) {
    if (!closed_.contains(server.grant))
      hosts.push_back({.base = server.address, .skips_users_proxy = true});
  }
  return hosts;
}

bool ServerAccess::begin_login(const std::string& grant) {
  const std::lock_guard lock(mutex_);
  if (closed_.contains(grant)) return false;
  used_.insert(grant);
  return true;
}

void ServerAccess::close(const std::string& grant) {
  const std::lock_guard lock(mutex_);
  closed_.insert(grant);
  if (used_.contains(grant)) stop_.request_stop();
}

}  // namespace ssh

void Sandbox::close_ssh_server(const std::string& grant) {
  const std::lock_guard lock(mutex_);
  for (const Running& running : running_) {
    running.ssh_servers->close(grant);
  }
  update_network();
}

}  // namespace galley::sandbox
