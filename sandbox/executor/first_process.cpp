#include "first_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "galley/sandbox/error.hpp"
#include "job_control.hpp"

namespace galley::sandbox::executor {

int fork_into_namespaces() {
  // Bypassing the C library's `fork` is safe, since this program has one thread.
  const long pid = ::syscall(SYS_clone, CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | SIGCHLD,
                             nullptr, nullptr, nullptr, nullptr);
  if (pid < 0) throw_errno("cannot make the command's namespaces");
  return static_cast<int>(pid);
}

void place_descriptors(std::vector<std::pair<int, int>> places) {
  // Each is first moved out of the way, so that placing one cannot close another.
  for (auto& [source, target] : places) {
    source = ::fcntl(source, F_DUPFD_CLOEXEC, terminal_stops_fd + 1);
  }
  for (const auto& [source, target] : places) {
    ::dup2(source, target);
    ::close(source);
  }
}

int wait_for(int command) {
  int status = 0;
  for (pid_t ended = 0; ended != command;) {
    ended = ::wait(&status);
    if (ended < 0 && errno != EINTR) throw_errno("cannot wait for the command");
  }
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool has_processes_left() {
  return ::kill(-1, 0) == 0;
}

}  // namespace galley::sandbox::executor
