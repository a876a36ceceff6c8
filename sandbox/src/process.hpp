#pragma once

#include <functional>
#include <stop_token>

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {

/// Names what a child is doing between fork and exec, for the message if that fails. It holds only
/// pointers, since the child may not allocate.
struct SetupStep {
  const char* action = "";
  const char* subject = "";

  /// Returns true, so that it can stand in a chain of steps.
  bool begin(const char* next_action, const char* next_subject = "") {
    *this = {next_action, next_subject};
    return true;
  }
};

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
  /// The program starts another session, and gives that the command's terminal itself.
  bool starts_own_session = false;
};

/// Launches a command without a PID namespace. Killing its process group stands in for that.
Launch plain_launch(const Command& command, const Environment& environment);

/// Like `plain_launch`, but the group is also killed when this process dies and so closes `tether`.
Launch tethered_launch(const Command& command, const Environment& environment, const Pipe& tether);

/// Applies the limit on CPU time between fork and exec, and a ceiling on processes behind the
/// `Watchdog`. Without a user namespace it skips that, which would count all of the user's own.
bool set_limits(const Limits& limits, bool has_user_namespace);

Outcome run_process(const Launch& launch, const OutputSink& output, const std::stop_token& stop);

}  // namespace galley::sandbox
