#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/hosts.hpp"
#include "galley/sandbox/limits.hpp"
#include "galley/sandbox/private_home.hpp"
#include "galley/sandbox/ssh_server.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::sandbox {

/// Whether a command may write the draft.
enum class Access : std::uint8_t { read_only, read_write };

/// A pseudo-terminal that becomes a command's controlling terminal. The caller has its master.
struct CommandTerminal {
  int device = -1;
  std::string path;
  /// This socket gets a line whenever the command is suspended. A line in reply continues it.
  int stops = -1;
};

/// What one command has and the others of its sandbox lack, even while it runs.
struct Exclusive {
  /// The command can write this real folder whatever its `access`, and even inside a hidden one. It
  /// finds it at `Sandbox::exclusive_folder_path`.
  std::string folder;
  /// The proxy opens these only for a password, which is in this command's proxy variables.
  std::vector<HostPattern> hosts;
  /// This command cannot read these real paths, even if the others can.
  std::vector<std::string> hidden;
};

/// Returns the TCP ports on which a command listens, or none once it has ended.
using PortLister = std::function<std::set<Port>()>;

struct Command {
  std::vector<std::string> arguments;
  std::string folder;
  Access access = Access::read_only;
  /// A timeout of zero means no limit.
  std::chrono::milliseconds timeout = std::chrono::seconds(120);
  /// These hosts, ports and paths are allowed too, for as long as the command runs.
  Reach reach;
  /// The command uses this process's standard input, output and error, and not the sink.
  bool inherits_stdio = false;
  /// With `inherits_stdio`, this takes the place of each stream that is a terminal.
  std::optional<CommandTerminal> terminal;
  /// If not -1, this socket is the command's standard input and output. The sink gets only errors.
  int channel = -1;
  /// No path in `channel` is translated for a mirror. See `Sandbox::path_inside`.
  bool has_raw_channel = false;
  /// These variables are set for this command alone, even if they look secret.
  Environment variables;
  /// This many leading arguments are left alone when paths are translated to a mirror's.
  size_t literal_arguments = 0;
  /// A read-only command may be shown the real files in place of the draft, if that is quicker.
  bool prefers_real_files = false;
  /// The command may write at any time, although it has a `channel`.
  bool acts_unasked = false;
  /// If set, it returns how much of the command's time so far does not count against `timeout`.
  std::function<std::chrono::nanoseconds()> uncounted_time;
  /// If set, `Sandbox::run` gives it the id of the command's first process. A command in a
  /// container or a VM has none on this computer.
  std::function<void(int pid)> on_start;
  Exclusive exclusive;
  /// This command alone reaches these servers, and logs in there unasked.
  std::vector<SshServer> ssh_servers;
  /// If set, `Sandbox::run` calls it once the command has started.
  std::function<void(PortLister)> watch_ports;
};

enum class Ending : std::uint8_t { exited, timed_out, stopped, over_limit };

struct Outcome {
  Ending ending = Ending::exited;
  /// The status is as a shell reports it, so a fatal signal gives 128 plus its number.
  int status = 0;
  /// Processes outlived the command, and were stopped with it.
  bool left_processes = false;
  /// This is set if the ending is `over_limit`.
  std::optional<Overrun> overrun;
};

/// Receives standard output and error, interleaved as they were written.
using OutputSink = std::function<void(std::string_view)>;

/// What commands find in place of one of the user's files of tool settings, such as `~/.npmrc`.
struct StandIn {
  /// This is the real file's absolute path. Naming it exactly in `Reach::readable` shows that file.
  std::string path;
  std::string text;
  /// Where the stand-in cannot be put at `path`, this variable is set to where it is.
  std::string variable;

  bool operator==(const StandIn&) const = default;
};

/// The settings that decide what commands can do.
struct Rules {
  Openness network = Openness::closed;
  Reach reach;
  Limits limits;
  /// Variables to pass on although they look secret.
  std::vector<std::string> env_pass;
  std::vector<StandIn> stand_ins;
};

enum class Isolation : std::uint8_t {
  /// Commands start in the draft, with the user's full rights over all else.
  none,
  /// Commands can read the system's folders, the draft, the user's tools and what is granted.
  workspace,
};

enum class Confiner : std::uint8_t { bubblewrap, landlock, seatbelt, container, vm };

struct MachineOptions;

/// Everything that a `Sandbox` needs to know, besides the draft, to confine commands.
struct Policy {
  UserFolders user;
  std::vector<std::string> roots;
  std::vector<std::string> hidden;
  /// A private folder that commands share as their temp folder.
  std::string temp;
  /// If this is null, commands see none of the user's tools, and their home is the temp folder.
  std::shared_ptr<PrivateHome> home;
  /// This is the user's unfiltered environment.
  Environment environment;
  Rules rules;
  Isolation isolation = Isolation::workspace;
  Confiner confiner = Confiner::bubblewrap;
  /// The sandbox sets this for each command, from `Exclusive::folder`.
  std::string exclusive_folder;
  /// If set, commands run in this container or VM, whatever `isolation` and `confiner` say.
  std::shared_ptr<const MachineOptions> machine;
};

/// A connection that the proxy has refused.
struct Refusal {
  Destination destination;
  /// Says why an allowed host was refused. It is empty if the host is simply not allowed.
  std::string detail;

  bool operator==(const Refusal&) const = default;
};

}  // namespace galley::sandbox
