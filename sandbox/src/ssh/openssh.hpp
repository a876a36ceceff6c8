#pragma once

#include <stop_token>
#include <thread>
#include <vector>

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/temporary_folder.hpp"

/// OpenSSH's own programs, which do all the cryptography. They run outside the sandbox.
namespace galley::sandbox::ssh {

/// Sends an agent one request, and returns its reply, which is empty if there is none. A `binding`
/// goes first, since an agent may restrict a key to certain hosts.
std::string ask_agent(const std::string& socket, const std::string& binding,
                      const std::string& request, const std::stop_token& stop);

/// Returns the public half of a key file as a line of `authorized_keys`. It is empty for a key that
/// has a passphrase and no `.pub` file.
std::string public_key_of(const std::string& key_file, const Environment& environment);
/// Takes a public key as it is in a message, and gives "SHA256:…".
std::string fingerprint_of(const std::string& key, const Environment& environment);
/// Whether a `known_hosts` file lists that fingerprint for `host`, whose name may be hashed there.
bool is_known_host(const std::string& host, const std::string& fingerprint,
                   const std::string& known_hosts_file, const Environment& environment);

/// Whether that file has a key of `host` itself, and not only an authority that may vouch for it.
bool has_host_key(const std::string& host, const std::string& known_hosts_file,
                  const Environment& environment);
/// Returns what `ssh -G` prints for these arguments, and throws its complaint if it fails.
std::string effective_settings(std::vector<std::string> arguments, const Environment& environment);

/// An empty `ssh-agent`, whose socket commands cannot reach. It ends with this object.
class PrivateAgent {
 public:
  explicit PrivateAgent(Environment environment);

  const std::string& socket() const { return socket_; }
  /// Throws if the key cannot be loaded. Only the user's `SSH_ASKPASS` can ask for a passphrase.
  void add(const std::string& key_file, const std::stop_token& stop) const;

 private:
  Environment environment_;
  TemporaryFolder folder_;
  std::string socket_;
  std::jthread thread_;
};

}  // namespace galley::sandbox::ssh
