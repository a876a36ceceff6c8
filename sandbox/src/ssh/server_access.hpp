#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <stop_token>

#include "galley/sandbox/ssh_server.hpp"

namespace galley::sandbox::ssh {

/// The servers that one command may use, which can be taken away while it runs. Any thread may call
/// it.
class ServerAccess {
 public:
  ServerAccess(std::vector<SshServer> servers, const std::stop_token& stop);

  /// Returns the servers that the command started with, including any that have been closed since.
  const std::vector<SshServer>& servers() const { return servers_; }
  /// The addresses of those that are still open.
  std::vector<HostPattern> hosts() const;
  /// The command must stop on this, which also follows the constructor's token.
  std::stop_token stop_token() const { return stop_.get_token(); }

  /// Returns false, and records nothing, if the server has been closed.
  bool begin_login(const std::string& grant);
  void close(const std::string& grant);

 private:
  const std::vector<SshServer> servers_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> pass_on_;
  mutable std::mutex mutex_;
  /// These two hold values of `SshServer::grant`.
  std::set<std::string> used_;
  std::set<std::string> closed_;
};

}  // namespace galley::sandbox::ssh
