#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <tuple>

#include "galley/sandbox/fd.hpp"
#include "linux/namespaces.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

/// Returns whether there were any. Those that do not fit the buffer are left for the next call.
bool kill_children() {
  const Fd list(::open("/proc/thread-self/children", O_RDONLY));
  std::array<char, 4096> text{};
  const ssize_t size = ::read(list.get(), text.data(), text.size());
  const char* const end = text.data() + std::max<ssize_t>(size, 0);
  bool has_killed = false;
  for (const char* at = text.data(); at < end; ++at) {
    pid_t pid = 0;
    at = std::from_chars(at, end, pid).ptr;
    // Each process id in the list ends in a space, so one without a space has been cut off.
    if (at < end && pid > 0 && ::kill(pid, SIGKILL) == 0) has_killed = true;
  }
  return has_killed;
}

/// Returns the status as a shell reports it.
int wait_for_child(pid_t child, const sigset_t& signals) {
  for (int signal = SIGCHLD; signal != SIGTERM; ::sigwait(&signals, &signal)) {
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (pid == child) return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
  }
  return 128 + SIGKILL;
}

void reap_the_dead() {
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }
}

[[noreturn]] void reap(pid_t child, const sigset_t& signals, int report) {
  ::dup2(report, 0);
  ::close_range(1, ~0U, 0);
  const int status = wait_for_child(child, signals);
  reap_the_dead();
  bool has_left_any = false;
  while (kill_children()) {
    has_left_any = true;
    ::waitpid(-1, nullptr, 0);
    reap_the_dead();
  }
  if (has_left_any) std::ignore = ::write(0, "!", 1);
  ::_exit(status);
}

}  // namespace

bool fork_under_reaper(int report) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &before);
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || ::prctl(PR_SET_PDEATHSIG, SIGTERM) != 0)
    return false;
  const pid_t child = ::fork();
  if (child < 0) return false;
  if (child > 0) reap(child, all, report);
  // The child gets a session of its own, so that `kill 0` does not kill the reaper.
  ::setsid();
  system::die_with_parent();
  return ::sigprocmask(SIG_SETMASK, &before, nullptr) == 0;
}

}  // namespace galley::sandbox
