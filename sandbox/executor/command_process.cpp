#include "command_process.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "argument_list.hpp"
#include "first_process.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "job_control.hpp"
#include "linux/limits/proc_files.hpp"

namespace galley::sandbox::executor {
namespace {

constexpr int status_when_not_found = 127;
constexpr int status_when_not_executable = 126;
constexpr const char* usual_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The executor's other descriptors lead to Galley and to other commands.
void close_all_but(const std::vector<int>& kept) {
  for (const std::filesystem::path& link : list_kernel_folder("/proc/self/fd")) {
    const int fd = std::stoi(link.filename());
    if (std::ranges::count(kept, fd) == 0) ::close(fd);
  }
}

void listen_for_agent_requests(const Fd& socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(wire::agent_socket).copy(address.sun_path, sizeof address.sun_path - 1);
  if (::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(wire::agent_socket, 0666) != 0 || ::listen(socket.get(), SOMAXCONN) != 0)
    throw_errno("cannot listen on {}", wire::agent_socket);
}

void set_variables(const wire::Request& request) {
  ::setenv("PATH", usual_path, 0);
  ::setenv("TMPDIR", "/tmp", 0);
  for (const auto& [name, value] : request.variables) {
    ::setenv(name.c_str(), value.c_str(), 1);
  }
  std::string path = std::getenv("PATH");
  if (!request.first_on_path.empty()) path = request.first_on_path + ":" + path;
  if (!request.last_on_path.empty()) path += ":" + request.last_on_path;
  ::setenv("PATH", path.c_str(), 1);
}

void place_streams(const CommandFds& fds) {
  std::vector<std::pair<int, int>> places = {
      {fds.input.get(), 0}, {fds.output.get(), 1}, {fds.errors.get(), 2}};
  if (fds.terminal) {
    places.emplace_back(fds.terminal.get(), terminal_device_fd);
    places.emplace_back(fds.stops.get(), terminal_stops_fd);
  }
  place_descriptors(std::move(places));
}

[[noreturn]] void execute(wire::Request request, const CommandFds& fds) {
  ::setsid();
  if (fds.terminal) ::ioctl(fds.terminal.get(), TIOCSCTTY, 0);
  std::ignore = std::signal(SIGPIPE, SIG_DFL);
  place_streams(fds);
  if (request.system_program < request.arguments.size()) {
    std::string& program = request.arguments[request.system_program];
    program = program_on_path(name_of(program)).value_or(program);
  }
  ArgumentList words(request.arguments);
  ::execvp(words.get()[0], words.get());
  const bool is_missing = errno == ENOENT;
  const std::string message =
      fmt::format("galley: {}: {}\n", request.arguments.front(),
                  is_missing ? "not found in the sandbox's image, or made for another system"
                             : std::strerror(errno));
  std::ignore = ::write(STDERR_FILENO, message.data(), message.size());
  ::_exit(is_missing ? status_when_not_found : status_when_not_executable);
}

int run_as_init(const ProcessPlan& plan, const CommandFds& fds) {
  const std::vector<int> for_command = {fds.input.get(),  fds.output.get(),
                                        fds.errors.get(), fds.terminal.get(),
                                        fds.stops.get(),  fds.agent_socket.get()};
  std::vector<int> kept = for_command;
  kept.push_back(fds.report.get());
  close_all_but(kept);
  volunteer_for_out_of_memory_kill();
  set_variables(plan.request);
  enter_root(plan.root, plan.request, plan.user);
  if (fds.agent_socket) listen_for_agent_requests(fds.agent_socket);
  become(plan.user);
  apply_limits(plan.request, plan.user, plan.first_cpu);
  if (::chdir(plan.request.folder.c_str()) != 0)
    throw_errno("cannot enter {}", plan.request.folder);

  const pid_t command = ::fork();
  if (command < 0) throw_errno("cannot start {}", plan.request.arguments.front());
  if (command == 0) execute(plan.request, fds);
  std::ranges::for_each(for_command, ::close);
  fds.report.write({&started_mark, 1});
  const int status = wait_for(command);
  if (has_processes_left()) fds.report.write({&left_mark, 1});
  return status;
}

}  // namespace

int start_process(const ProcessPlan& plan, const CommandFds& fds) {
  const int pid = fork_into_namespaces();
  if (pid > 0) return pid;
  try {
    ::_exit(run_as_init(plan, fds));
  } catch (const std::exception& failure) {
    std::ignore = ::write(fds.report.get(), failure.what(), std::strlen(failure.what()));
  }
  ::_exit(EXIT_FAILURE);
}

}  // namespace galley::sandbox::executor
