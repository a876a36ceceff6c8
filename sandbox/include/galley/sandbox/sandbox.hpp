#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/hosts.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::sandbox {

/// How much of the draft a command may write.
enum class Access : std::uint8_t { read_only, files, files_and_git };

struct Command {
  std::vector<std::string> arguments;
  std::string folder;
  Access access = Access::read_only;
  /// Zero for none.
  std::chrono::milliseconds timeout = std::chrono::seconds(120);
  /// Granted while the command runs.
  Reach reach;
  /// Use this process's standard input, output and error, and not the sink.
  bool inherits_stdio = false;
  /// If set, a socket for its standard input and output. The sink then gets only its errors.
  int channel = -1;
  /// For this command alone, however secret they look.
  Environment variables;
  /// How many of the first arguments hold no path, for where paths have to be translated.
  size_t literal_arguments = 0;
  /// A read-only command may be shown the real files in place of the draft, if that is quicker.
  bool prefers_real_files = false;
};

enum class Ending : std::uint8_t { exited, timed_out, stopped };

struct Outcome {
  Ending ending = Ending::exited;
  /// As a shell reports it: 128 plus the number of a fatal signal.
  int status = 0;
  /// Processes outlived the command, and were stopped with it.
  bool left_processes = false;
};

/// Receives standard output and error, interleaved as they were written.
using OutputSink = std::function<void(std::string_view)>;

/// Zero is no limit.
struct Limits {
  /// Of each process.
  std::uint64_t cpu_seconds = 0;
  std::uint64_t memory_bytes = 0;
  /// Processes and threads of all commands together. Linux exempts root.
  std::uint64_t processes = 0;
};

/// The settings that decide what commands can do.
struct Rules {
  Openness network = Openness::closed;
  Reach reach;
  Limits limits;
  /// Variables to pass on although they look secret.
  std::vector<std::string> env_pass;
};

enum class Isolation : std::uint8_t {
  /// Commands start in the draft, with the user's full rights over all else.
  none,
  /// They can read the machine, except what is hidden.
  workspace,
  /// They can read only the system's own folders and the draft.
  system_only,
};

enum class Confiner : std::uint8_t { bubblewrap, landlock, seatbelt };

struct Policy {
  UserFolders user;
  std::vector<std::string> roots;
  std::vector<std::string> hidden;
  /// A private folder that commands share as their temp folder.
  std::string temp;
  /// The user's own.
  Environment environment;
  Rules rules;
  Isolation isolation = Isolation::workspace;
  Confiner confiner = Confiner::bubblewrap;
};

/// A connection that the proxy has refused.
struct Refusal {
  Destination destination;
  /// Empty if the host is simply not allowed.
  std::string detail;

  bool operator==(const Refusal&) const = default;
};

class Network;
class Relocation;
class SharedLoopback;

/// Runs commands that see the draft in place of the user's files, and can write nothing else
/// but a private temp folder and private caches. Any thread may use it.
class Sandbox {
 public:
  Sandbox(const DraftBackend& draft, Policy policy);
  /// No command may still be running.
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  /// Returns once the command and everything that it started are gone. Throws, having run
  /// nothing, if the command cannot be confined as the policy says.
  Outcome run(const Command& command, const OutputSink& output, const std::stop_token& stop);

  /// Throws why commands cannot be confined as the policy says. The draft need not be prepared.
  void probe();

  bool is_confined() const { return policy_.isolation != Isolation::none; }
  /// Unset if commands are not confined.
  std::optional<Confiner> confiner() const {
    return is_confined() ? std::optional(policy_.confiner) : std::nullopt;
  }
  /// Whether commands see the draft at the real folders' paths. If not, those paths are translated
  /// in their arguments, their environment and the output that the sink gets.
  bool is_in_place() const;
  bool has_own_loopback() const { return is_confined() && draft_.namespaces().network >= 0; }
  Rules rules() const;
  /// The user's environment without its secrets, for `run_outside`.
  Environment outside_environment() const;
  /// Hosts and ports change at once, and the rest with the next command.
  void set_rules(const Rules& rules);
  /// Keeps a variable from all later commands.
  void withhold(const std::string& variable);

  /// The places in the draft that running commands have open, as absolute paths.
  std::set<std::string> held_paths() const;
  /// When the oldest command started that still runs and may write the draft. One with a `channel`
  /// does not count, since it acts when it is asked.
  std::optional<Time> writing_since() const;

  /// Makes a port of the sandbox's loopback reachable on this machine's, under the same number if
  /// that is free. Returns the number.
  Port forward(Port port);
  /// A connection to the proxy for this process's own use, which may also reach `granted`.
  Fd connect_to_proxy(const std::vector<HostPattern>& granted);
  /// Those since the last call, each once.
  std::vector<Refusal> take_refusals();
  /// Frees the proxy's thread and sockets until they are next needed.
  void rest();

 private:
  struct Running {
    Reach reach;
    /// Mount points keep their paths open too.
    std::vector<std::string> mounted;
    int pid = 0;
    /// Unset if it can only read.
    std::optional<Time> writing_since;
  };
  class Registration;
  using StartListener = std::function<void(int pid, std::vector<std::string> mounted)>;

  Outcome start(const Command& command, Policy policy, const StartListener& on_start,
                const OutputSink& output, const std::stop_token& stop);
  Environment environment_for(const Command& command, const Policy& policy) const;
  Network& network();
  std::vector<Port> update_network();
  void collect_refusals();
  Policy policy_for(const Command& command);

  const DraftBackend& draft_;
  mutable std::mutex mutex_;
  Policy policy_;
  std::vector<std::string> needed_from_host_;
  std::unique_ptr<const Relocation> relocation_;
  std::unique_ptr<SharedLoopback> loopback_;
  std::list<Running> running_;
  /// The sandbox's port for each of this machine's.
  std::map<Port, Port> forwards_;
  std::vector<Refusal> refusals_;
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
