#pragma once

#include <functional>
#include <stop_token>

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/fd.hpp"
#include "program_start.hpp"

namespace galley::sandbox {

/// Describes how to start one process, and how to kill it.
struct Launch {
  /// Gives the timeout, the standard streams and the extra variables.
  const Command& command;
  /// The first argument is the program's absolute path.
  std::vector<std::string> arguments;
  Environment environment;
  /// These become descriptors 3, 4 and so on. The process inherits no others.
  std::vector<int> extra_fds;
  /// Runs between fork and exec, so it may only make system calls. False leaves `errno` set.
  std::function<bool(SetupStep&)> prepare;
  /// Makes the process exit, with everything that it started.
  std::function<void(int pid)> kill;
  std::function<void(int pid)> on_start;
  bool kills_group_on_exit = false;
  /// The process group has a watcher of Galley's, so leftover processes cannot be detected.
  bool has_watcher = false;
};

/// The descriptors that a command starts with, and the pipe from which its output is read.
struct CommandDescriptors {
  explicit CommandDescriptors(const Command& command, const std::vector<int>& extra = {});

  Pipe output = Pipe::open();
  Fd nothing;
  /// These become descriptors 0, 1 and so on.
  std::vector<int> in_order;
};

/// Returns the variables that a command gets. Its own take precedence.
Environment variables_of(const Command& command, const Environment& environment);

/// Launches a command without a PID namespace. Killing its process group stands in for that.
Launch plain_launch(const Command& command, const Environment& environment);

/// Like `plain_launch`, but the group is also killed when this process dies and so closes `tether`.
Launch tethered_launch(const Command& command, const Environment& environment, const Pipe& tether);

/// Applies the limit on CPU time between fork and exec, and a ceiling on processes behind the
/// `Watchdog`. Without a user namespace it skips that, which would count all of the user's own.
bool set_limits(const Limits& limits, bool has_user_namespace);

Outcome run_process(const Launch& launch, const OutputSink& output, const std::stop_token& stop);

/// Follows a command that is not a child of this process, as `run_process` does for a child.
struct FollowedCommand {
  const Command& command;
  Fd output;
  /// This turns readable once all of the command's processes are gone.
  Fd exit_signal;
  std::function<void()> kill;
};
Ending follow_command(FollowedCommand followed, const OutputSink& output,
                      const std::stop_token& stop);

}  // namespace galley::sandbox
