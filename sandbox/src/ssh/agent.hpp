#pragma once

#include "galley/sandbox/access_requests.hpp"
#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/fd.hpp"
#include "ssh/server_access.hpp"

namespace galley::sandbox::ssh {

struct KeyFile {
  std::string path;
  /// This is a line of `authorized_keys`.
  std::string public_key;
};

/// Where the user's keys are, and what tells hosts apart.
struct AgentSources {
  std::vector<std::string> agent_sockets;
  std::vector<KeyFile> key_files;
  std::vector<std::string> known_hosts_files;
  /// Returns the hosts that the command claims to have dialled. They are only candidates to look
  /// up, since `known_hosts` may hold hashes in place of names.
  std::function<std::vector<std::string>()> claimed_hosts;
  /// OpenSSH's programs run with this.
  Environment environment;
  std::shared_ptr<ServerAccess> servers;
};

/// The SSH agent that a command sees. It lists the user's public keys, has a login signed if the
/// user agrees or has turned its server on, and refuses all else. It serves on threads of its own
/// for as long as it lives.
class Agent {
 public:
  Agent(Fd listener, AgentSources sources, AccessRequests& requests);

 private:
  void accept_until(const std::stop_token& stop) const;

  Fd listener_;
  const AgentSources sources_;
  AccessRequests& requests_;
  std::jthread thread_;
};

}  // namespace galley::sandbox::ssh
