#pragma once

#include <list>
#include <mutex>
#include <set>
#include <stop_token>

#include "galley/sandbox/access_requests.hpp"
#include "galley/sandbox/command.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/open_paths.hpp"
#include "galley/sandbox/tool_settings.hpp"

namespace galley::sandbox {

class CommandHome;
class GitLfs;
class GitSettings;
class LauncherPool;
class Machine;
class MachineHost;
class Network;
class Relocation;
class SharedLoopback;
class ShortTempPath;
class Watchdog;
struct HostView;
namespace ssh {
class ServerAccess;
}

/// Runs commands that see the draft in place of the user's files, and can write nothing else but a
/// private temp folder and a private home. It owns the proxy. Any thread may use it.
class Sandbox {
 public:
  Sandbox(const DraftBackend& draft, Policy policy);
  /// No command may still be running.
  ~Sandbox();

  /// Returns once the command and everything that it started are gone. Throws, having run
  /// nothing, if the command cannot be confined as the policy says.
  Outcome run(const Command& command, const OutputSink& output, const std::stop_token& stop);

  /// Runs a trial command, and throws if it cannot be confined. The draft need not be prepared.
  void probe();

  bool is_confined() const { return policy_.isolation != Isolation::none; }
  std::optional<Confiner> confiner() const {
    return is_confined() ? std::optional(policy_.confiner) : std::nullopt;
  }
  /// Whether commands see the draft at the real folders' paths. If not, those paths are translated
  /// in their arguments, their environment, their output and their `channel`, and the real folders
  /// cannot be read.
  bool is_in_place() const;
  /// These two translate for a caller whose command has a raw channel.
  std::string path_inside(const std::string& real_path) const;
  std::string with_real_paths(std::string_view text) const;
  bool has_own_loopback() const {
    return machine_ != nullptr || (is_confined() && draft_.namespaces().network >= 0);
  }
  /// Whether commands get mounts of their own, and so find the temp folder at `/tmp`.
  bool has_mounts() const { return machine_ != nullptr || confiner() == Confiner::bubblewrap; }
  /// Returns the container or VM in which commands run, or null if they run on this computer.
  Machine* machine() const;
  /// Returns where a command finds the real `folder`, if that is its `Exclusive::folder`.
  std::string exclusive_folder_path(const std::string& folder) const;
  Rules rules() const;
  SettingsContext settings_context() const;
  /// The sandbox gives each command these itself, so `Rules::stand_ins` need not have them.
  ToolSettings git_settings() const;
  /// Returns those of the real `paths` that lie outside the draft, and that commands cannot read.
  std::vector<std::string> closed_among(std::vector<std::string> paths) const;
  /// The user's environment without its secrets, for `run_outside`.
  Environment outside_environment() const;
  /// New hosts and ports apply at once, and the other rules from the next command on.
  void set_rules(const Rules& rules);
  /// Removes a variable from the environment of all later commands.
  void withhold(const std::string& variable);

  /// Measures what commands use of their limits, which can take a moment.
  Usage usage() const;
  OpenPaths held_paths() const;
  /// Returns when the oldest running command that may write the draft started. A server with a
  /// `channel` does not count, since it acts only when it is asked.
  std::optional<Time> writing_since() const;

  /// Makes a port of the sandbox's loopback reachable on this machine's, under the same number if
  /// that is free. Returns the number.
  Port forward(Port port);
  /// Returns the number under which this machine already reaches a port of the sandbox, if any.
  std::optional<Port> forwarded(Port port) const;
  /// Connects this process to the proxy. The connection may also use the `granted` hosts.
  Fd connect_to_proxy(const std::vector<HostPattern>& granted);
  /// Returns the connections that the proxy has refused since the last call, without duplicates.
  std::vector<Refusal> take_refusals();
  /// Commands wait here for hosts that are not allowed, and for SSH keys.
  AccessRequests& access_requests() { return access_requests_; }
  /// Takes the server with this `SshServer::grant` from all running commands, and stops those that
  /// have logged in there, since they may still be connected.
  void close_ssh_server(const std::string& grant);
  /// Whether `take_refusals` would return any.
  bool has_refusals();
  /// Returns what `take_refusals` would, and keeps it.
  std::vector<Refusal> refusals();
  /// Frees the proxy's thread and sockets, and the waiting launchers, until they are next needed.
  void stop_idle_proxy();

 private:
  struct Running {
    Reach reach;
    /// These paths are mounted for the command, which keeps them open.
    std::vector<std::string> mounted;
    int pid = 0;
    /// This is unset if the command can only read.
    std::optional<Time> writing_since;
    std::vector<HostPattern> exclusive_hosts;
    /// The `user:password` for those hosts. It is empty if there are none.
    std::string proxy_login;
    std::shared_ptr<ssh::ServerAccess> ssh_servers;
  };
  class Registration;
  using StartListener = std::function<void(int pid, std::vector<std::string> mounted)>;

  Outcome start(const Command& command, Policy policy, const StartListener& on_start,
                const OutputSink& output, const std::stop_token& stop);
  Outcome run_relocated(const Command& command, Policy policy, const StartListener& on_start,
                        const OutputSink& output, const std::stop_token& stop);
  Environment environment_for(const Command& command, const Policy& policy) const;
  HostView view_for(const Policy& policy, Access access) const;
  Network& network();
  std::vector<Port> update_network();
  void collect_refusals();
  Policy policy_for(const Command& command, const std::string& proxy_login);
  Policy current_policy() const;

  const DraftBackend& draft_;
  mutable std::mutex mutex_;
  Policy policy_;
  std::unique_ptr<const Relocation> relocation_;
  std::unique_ptr<CommandHome> home_;
  std::unique_ptr<ShortTempPath> short_temp_;
  std::unique_ptr<GitSettings> git_settings_;
  std::unique_ptr<const GitLfs> git_lfs_;
  std::unique_ptr<SharedLoopback> loopback_;
  std::unique_ptr<MachineHost> machine_;
  std::unique_ptr<Watchdog> watchdog_;
  std::unique_ptr<LauncherPool> launchers_;
  std::list<Running> running_;
  /// Maps each forwarded port of this machine to the sandbox's port.
  std::map<Port, Port> forwards_;
  std::vector<Refusal> refusals_;
  AccessRequests access_requests_;
  std::unique_ptr<Network> network_;
};

/// What is killed if this process dies. Killing the group takes a process that watches for that,
/// so `Outcome::left_processes` is then never set.
enum class KillOnCrash : std::uint8_t { first_process, process_group };

/// Runs a command on the real files, with all of the user's rights and with `environment` as it
/// is. Processes that leave its process group outlive it.
Outcome run_outside(const Command& command, const Environment& environment,
                    const OutputSink& output, const std::stop_token& stop,
                    KillOnCrash kill = KillOnCrash::first_process);

}  // namespace galley::sandbox
