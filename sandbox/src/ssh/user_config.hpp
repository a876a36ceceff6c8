#pragma once

#include <map>
#include <string>
#include <vector>

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/ssh_server.hpp"

namespace galley::sandbox::ssh {

/// The user's OpenSSH settings, split into what commands get and what stays outside.
struct UserConfig {
  /// The files for commands, by name. `config` is the one for `ssh -F`, and includes the others.
  std::map<std::string, std::string> files;
  /// The paths of private keys, by the name that their public halves get in the folder `keys`.
  std::vector<std::pair<std::string, std::string>> key_files;
  std::vector<std::string> known_hosts_files;
  std::vector<std::string> host_key_aliases;
  std::vector<std::string> agent_sockets;

  /// Reads `~/.ssh` and the system's settings. Commands will find `files` in `folder`, and each
  /// of `servers` under its name.
  static UserConfig read(const std::string& home, const Environment& environment,
                         const std::string& folder, const std::vector<SshServer>& servers = {});
};

/// Returns the start of a regular file, or nothing if that cannot be read.
std::string read_if_readable(const std::string& path, size_t limit);

}  // namespace galley::sandbox::ssh
