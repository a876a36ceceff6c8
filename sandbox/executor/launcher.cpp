#include "launcher.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "argument_list.hpp"
#include "command_isolation.hpp"
#include "first_process.hpp"
#include "galley/sandbox/error.hpp"
#include "job_control.hpp"

namespace galley::sandbox::executor {
namespace {

using launcher::Packet;
using launcher::Report;

/// `ps` would otherwise show the number of the descriptor that the program was started from.
constexpr const char* process_name = "galley-launcher";
/// Process 1 keeps its socket above all of the command's descriptors.
constexpr int galley_socket_fd = terminal_stops_fd + 1;

Packet packet_or_exit(const Fd& socket) {
  std::optional<Packet> packet = launcher::receive_packet(socket);
  if (!packet) ::_exit(EXIT_FAILURE);
  return std::move(*packet);
}

void report_ready(const Fd& socket, const Fd& seccomp_listener) {
  const Fd own(static_cast<int>(::syscall(SYS_pidfd_open, ::getpid(), 0)));
  if (!own) throw_errno("cannot open a descriptor for the launcher's process");
  std::vector<int> fds = {own.get()};
  if (seccomp_listener) fds.push_back(seccomp_listener.get());
  if (!launcher::send_packet(socket, Report().encode(), fds)) throw_errno("cannot reach Galley");
}

/// A command can send this signal too, so the socket has the last word. `poll` would not do, since
/// a command can make that fail by lowering this process's limit on descriptors.
void exit_if_galley_is_gone(int /*signal*/) {
  const int interrupted_errno = errno;
  char unused = 0;
  // Galley sends nothing after the request, so an open socket has nothing to read.
  if (::recv(galley_socket_fd, &unused, 1, MSG_DONTWAIT) >= 0 || errno != EAGAIN)
    ::_exit(EXIT_FAILURE);
  errno = interrupted_errno;
}

void exit_with_galley() {
  std::ignore = std::signal(SIGIO, exit_if_galley_is_gone);
  if (::fcntl(galley_socket_fd, F_SETOWN, ::getpid()) != 0 ||
      ::fcntl(galley_socket_fd, F_SETFL, O_ASYNC) != 0)
    throw_errno("cannot watch for Galley's end");
  exit_if_galley_is_gone(SIGIO);
}

void limit_cpu_time(std::uint64_t seconds) {
  rlimit limit{};
  if (seconds == 0) return;
  ::getrlimit(RLIMIT_CPU, &limit);
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(seconds, limit.rlim_max);
  if (::setrlimit(RLIMIT_CPU, &limit) != 0) throw_errno("cannot set the command's limits");
}

void take_descriptors(std::vector<Fd> fds) {
  std::vector<std::pair<int, int>> places;
  places.reserve(fds.size());
  for (Fd& fd : fds) {
    // A received descriptor is either replaced here, or closed once the command has started.
    places.emplace_back(fd.release(), static_cast<int>(places.size()));
  }
  place_descriptors(places);
  if (places.size() > terminal_device_fd && ::ioctl(terminal_device_fd, TIOCSCTTY, 0) != 0)
    throw_errno("cannot give the command its terminal");
}

/// If the program cannot be started, a shell tries again and gives the usual message and status.
/// Returns -1 and leaves `errno` set if the shell cannot be started either.
/// The function stays apart, so that the child shares no frame with a caller's variables.
[[gnu::noinline]] pid_t spawn(char* const* for_program, char* const* for_shell) {
  // The child shares this variable, and `errno` too, until it has started a program.
  volatile bool has_failed = false;
  // The parent has nothing else to do, and `posix_spawn` would reset each signal one by one.
  // NOLINTNEXTLINE(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork)
  const pid_t child = ::vfork();
  if (child != 0) return has_failed ? -1 : child;
  ::execvp(*for_program, for_program);
  ::execv("/bin/sh", for_shell);
  has_failed = true;  // NOLINT(clang-analyzer-unix.Vfork,clang-analyzer-deadcode.DeadStores)
  ::_exit(EXIT_FAILURE);
}

int spawn_command(const launcher::Request& request) {
  std::vector<std::string> words = {"sh", "-c", R"(exec "$@")", "sh"};
  const size_t shell_words = words.size();
  words.insert(words.end(), request.arguments.begin(), request.arguments.end());
  ArgumentList arguments(std::move(words));
  ArgumentList variables(request.variables);
  // `execvp` searches the PATH of this process.
  char** const own_variables = std::exchange(::environ, variables.get());
  const pid_t command = spawn(arguments.get() + shell_words, arguments.get());
  ::environ = own_variables;
  if (command < 0) throw_errno("cannot start {}", request.arguments.front());
  return command;
}

/// `isolation` is null if bubblewrap has done that work.
Report run_command(const Fd& socket, const launcher::Setup& setup,
                   const CommandIsolation* isolation) {
  ::setsid();
  {
    const std::optional<Fd> listener = setup.filters().install();
    if (!listener) throw_errno("cannot install the system-call filter");
    report_ready(socket, *listener);
  }
  Packet packet = packet_or_exit(socket);
  const launcher::Request request = launcher::Request::decode(packet.bytes);
  if (isolation != nullptr) isolation->finish(request.covers);
  // The command then cannot trace this process, or take its socket.
  if (::prctl(PR_SET_DUMPABLE, 0) != 0) throw_errno("cannot protect the command's first process");
  exit_with_galley();
  limit_cpu_time(request.cpu_seconds);
  if (::chdir(request.folder.c_str()) != 0) throw_errno("cannot enter {}", request.folder);
  take_descriptors(std::move(packet.fds));
  const int command = spawn_command(request);
  ::close_range(0, galley_socket_fd - 1, 0);
  ::close_range(galley_socket_fd + 1, ~0U, 0);
  return {.status = wait_for(command), .left_processes = has_processes_left()};
}

/// Takes over a socket, and closes every other descriptor but the standard ones.
Fd keep_only(int socket) {
  if (::dup3(socket, galley_socket_fd, O_CLOEXEC) < 0) ::_exit(EXIT_FAILURE);
  ::close_range(STDERR_FILENO + 1, galley_socket_fd - 1, 0);
  ::close_range(galley_socket_fd + 1, ~0U, 0);
  return Fd(galley_socket_fd);
}

[[noreturn]] void be_first_process(const Fd& socket, const std::string& encoded_setup,
                                   bool isolates) {
  Report report;
  try {
    const launcher::Setup setup = launcher::Setup::decode(encoded_setup);
    std::optional<CommandIsolation> isolation;
    if (isolates) isolation.emplace(setup);
    report = run_command(socket, setup, isolation ? &*isolation : nullptr);
  } catch (const std::exception& failure) {
    report.failure = failure.what();
  }
  launcher::send_packet(socket, report.encode());
  ::_exit(EXIT_SUCCESS);
}

}  // namespace

void run_launcher() {
  ::prctl(PR_SET_NAME, process_name);
  const Fd socket = keep_only(launcher::socket_fd);
  // The kernel then reaps each process 1. Galley learns of its end through its pidfd.
  std::ignore = std::signal(SIGCHLD, SIG_IGN);
  report_ready(socket, Fd());
  while (const std::optional<Packet> packet = launcher::receive_packet(socket)) {
    if (fork_into_namespaces() > 0) continue;
    std::ignore = std::signal(SIGCHLD, SIG_DFL);
    be_first_process(keep_only(packet->fds.at(0).get()), packet->bytes, true);
  }
}

void run_single_command() {
  ::prctl(PR_SET_NAME, process_name);
  ::unlink(launcher::single_program_path);
  const Fd socket = keep_only(launcher::socket_fd);
  be_first_process(socket, packet_or_exit(socket).bytes, false);
}

}  // namespace galley::sandbox::executor
