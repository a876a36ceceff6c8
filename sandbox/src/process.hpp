#pragma once

#include <functional>

#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {

struct Launch {
  /// The first is the program's absolute path.
  std::vector<std::string> arguments;
  Environment environment;
  /// Become descriptors 3, 4 and so on. The process inherits no others.
  std::vector<int> extra_fds;
  /// Runs between fork and exec, so it may only make system calls. False leaves `errno` set.
  std::function<bool()> prepare;
  /// Makes the process exit, with everything that it started.
  std::function<void(int pid)> kill;
  std::function<void(int pid)> on_start;
  /// Zero for none.
  std::chrono::milliseconds timeout{};
  bool inherits_stdio = false;
  /// As in `Command`.
  int channel = -1;
  Environment variables;
  /// Kill what is left of its process group once it has exited.
  bool sweeps_group = false;
  /// One process in the group is Galley's, so there is no telling whether the command left any.
  bool has_watcher = false;
};

/// For a command with no PID namespace, where its process group has to stand for all that it
/// starts.
Launch plain_launch(const Command& command, const Environment& environment);

/// The same, but the group is also killed once `tether` is closed, as it is if this process dies.
Launch tethered_launch(const Command& command, const Environment& environment, const Pipe& tether);

/// For use in `prepare`. Outside a user namespace, a limit on processes would count all of the
/// user's own.
bool set_limits(const Limits& limits, bool has_user_namespace);

/// Runs a process until it exits.
Outcome run_process(const Launch& launch, const OutputSink& output, const std::stop_token& stop);

}  // namespace galley::sandbox
