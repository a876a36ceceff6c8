#pragma once

#include "command_root.hpp"
#include "galley/sandbox/fd.hpp"

namespace galley::sandbox::executor {

/// The descriptors that a command's first process takes over from the executor.
struct CommandFds {
  Fd input;
  Fd output;
  Fd errors;
  /// These three are invalid unless the request asks for them.
  Fd terminal;
  Fd stops;
  Fd agent_socket;
  /// The process writes `started_mark` here, or why it has failed, and later perhaps `left_mark`.
  Fd report;
};

inline constexpr char started_mark = '\1';
inline constexpr char left_mark = '\2';

struct ProcessPlan {
  const wire::Request& request;
  const RootFolder& root;
  const User& user;
  unsigned first_cpu = 0;
};

/// Starts process 1 of a new PID namespace, which runs the command and exits with its status. The
/// kernel then kills all that the command has left. Returns that process's id.
int start_process(const ProcessPlan& plan, const CommandFds& fds);

}  // namespace galley::sandbox::executor
