#pragma once

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/tree.hpp"
#include "ssh/agent.hpp"
#include "ssh/user_config.hpp"

namespace galley::sandbox::ssh {

/// The SSH servers that one command has been given.
struct GrantedServers {
  std::shared_ptr<ServerAccess> access;
  /// The proxy opens their addresses only for this `user:password`.
  std::string proxy_login;
};

/// What one command needs to use OpenSSH without `~/.ssh`: a folder of settings and public keys in
/// the temp folder, and an agent. Each command gets a new folder, so that none can leave a program
/// on a later one's PATH.
class CommandSsh {
 public:
  /// `policy` has the user's environment, and `inside` is the command's. Returns null if the
  /// command is not confined or must not see the user's settings, or if the user has no use for
  /// SSH.
  static std::unique_ptr<CommandSsh> offer(const Policy& policy, const Environment& inside,
                                           AccessRequests& requests, const GrantedServers& granted);
  CommandSsh(const Policy& policy, const Environment& inside, AccessRequests& requests,
             const GrantedServers& granted);

  /// These belong in `Command::variables`. Galley itself must never search this PATH, to which
  /// commands can write.
  const Environment& variables() const { return variables_; }

 private:
  /// A folder in the temp folder, which is removed with all that it holds.
  struct Folder {
    explicit Folder(const std::string& temp);
    ~Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    void write(const std::string& file, std::string_view text, mode_t mode = 0600) const;

    Tree parent;
    std::string name;
  };

  /// `proxy` is the URL of Galley's proxy, or empty if commands connect directly.
  void write_settings(const UserConfig& config, const std::string& proxy) const;
  void write_wrapper(const std::string& program, std::string_view script) const;
  std::vector<KeyFile> write_public_keys(const UserConfig& config, const Environment& user) const;
  void set_variables(const Policy& policy, const Environment& inside);
  std::vector<std::string> claimed_hosts(const std::vector<std::string>& aliases) const;

  Folder folder_;
  /// This is the folder's path as the command sees it.
  std::string path_;
  Environment variables_;
  std::optional<Agent> agent_;
};

}  // namespace galley::sandbox::ssh
