#pragma once

#include <string>
#include <vector>

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// What the user has written about an SSH server. Their `~/.ssh/config` fills in what is empty.
struct SshServerSettings {
  std::string host;
  Port port = 0;
  std::string user;
  /// This is the absolute path of a private key, or of the public half of one in the user's agent.
  std::string key;
};

/// A server at which a command may log in unasked, as `ssh NAME`.
struct SshServer {
  std::string name;
  Destination address;
  std::string account;
  /// The user's `known_hosts` lists the server's key under this name.
  std::string known_as;
  /// The command offers these keys first.
  std::vector<std::string> key_files;
  /// The one key in `key_files` signs for no other server.
  bool has_own_key = false;
  /// The caller's id for `Sandbox::close_ssh_server`. Sessions that share a sandbox may each have
  /// the same server on, and each takes it only from its own commands.
  std::string grant;

  /// Asks OpenSSH what the settings mean, and connects to nothing. Throws, naming the fix, if no
  /// command could log in there.
  static SshServer resolve(const std::string& name, const SshServerSettings& settings,
                           const std::string& home, const Environment& environment);
  /// Gives `account@host:port`.
  std::string target() const;
  bool operator==(const SshServer&) const = default;
};

}  // namespace galley::sandbox
