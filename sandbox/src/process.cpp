#include "process.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/optional.hpp>  // Boost.Process 1.81 needs it, but does not include it.
#include <boost/process/v2/process.hpp>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <span>

#include "galley/sandbox/error.hpp"
#include "job_control.hpp"
#include "limits/cgroup.hpp"
#include "limits/probes.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

namespace asio = boost::asio;
namespace bp = boost::process::v2;
using boost::system::error_code;

/// As `execve` takes them.
std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// Forks and executes a program. Boost's launcher would allocate in the child, and on a failure run
/// this process's exit handlers there, neither of which is safe beside other threads.
class Starter {
 public:
  Starter(const Launch& launch, const Fd& output) : launch_(launch), arguments_(launch.arguments) {
    const Fd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    std::vector<int> sources = {nothing.get(), output.get(), output.get()};
    if (launch.command.inherits_stdio) sources = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    if (launch.command.channel >= 0) sources[0] = sources[1] = launch.command.channel;
    sources.insert(sources.end(), launch.extra_fds.begin(), launch.extra_fds.end());
    if (launch.command.terminal) add_terminal(*launch.command.terminal, nothing, sources);
    for (const int source : sources) {
      fds_.push_back(copy_above(source, sources.size()));
    }
    failure_.writer = copy_above(failure_.writer.get(), sources.size());
    Environment environment = launch.command.variables;
    environment.insert(launch.environment.begin(), launch.environment.end());
    for (const auto& [name, value] : environment) {
      variables_.push_back(fmt::format("{}={}", name, value));
    }
  }

  pid_t start() && {
    const std::vector<char*> arguments = pointers_to(arguments_);
    const std::vector<char*> variables = pointers_to(variables_);
    const pid_t pid = ::fork();
    if (pid < 0) throw_errno("cannot start {}", arguments_.front());
    if (pid == 0) exec_child(arguments.data(), variables.data());
    failure_.writer = Fd();
    const std::string failure = failure_.reader.read();
    if (failure.empty()) return pid;
    ::waitpid(pid, nullptr, 0);
    throw Error("cannot {}: {}", failure.substr(1),
                std::generic_category().message(static_cast<unsigned char>(failure.front())));
  }

 private:
  static void add_terminal(const CommandTerminal& terminal, const Fd& filler,
                           std::vector<int>& sources) {
    for (int& stream : std::span(sources).first(3)) {
      if (::isatty(stream) != 0) stream = terminal.device;
    }
    sources.resize(terminal_stops_fd + 1, filler.get());
    sources[terminal_device_fd] = terminal.device;
    sources[terminal_stops_fd] = terminal.stops;
  }

  bool take_terminal(SetupStep& step) const {
    if (!launch_.command.terminal || launch_.starts_own_session) return true;
    return step.begin("give the command its terminal") &&
           ::ioctl(launch_.command.terminal->device, TIOCSCTTY, 0) == 0;
  }

  /// Above every target, so that moving one descriptor into place cannot close another.
  static Fd copy_above(int source, size_t targets) {
    Fd copy(::fcntl(source, F_DUPFD_CLOEXEC, static_cast<int>(targets)));
    if (!copy) throw_errno("cannot prepare a command's descriptors");
    return copy;
  }

  [[noreturn]] void exec_child(char* const* arguments, char* const* variables) const {
    detach();
    SetupStep step{"start ", arguments[0]};
    if ((!launch_.prepare || launch_.prepare(step)) && take_terminal(step) &&
        step.begin("start ", arguments[0]) && place_descriptors())
      ::execve(arguments[0], arguments, variables);
    const auto failure = static_cast<char>(errno);
    for (const std::string_view part :
         {std::string_view(&failure, 1), std::string_view(step.action),
          std::string_view(step.subject)}) {
      std::ignore = ::write(failure_.writer.get(), part.data(), part.size());
    }
    ::_exit(EXIT_FAILURE);
  }

  void detach() const {
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    std::ignore = std::signal(SIGPIPE, SIG_DFL);
    // Ctrl-C at the terminal is for Galley, which then stops the command properly.
    ::setsid();
    system::die_with_parent();
    if (::getppid() != parent_) ::_exit(EXIT_FAILURE);
  }

  bool place_descriptors() const {
    int target = 0;
    for (const Fd& fd : fds_) {
      if (::dup2(fd.get(), target++) < 0) return false;
    }
    return system::close_on_exec_from(target);
  }

  const Launch& launch_;
  pid_t parent_ = ::getpid();
  /// Carries the `errno` of a failure and then its step, and is closed by a successful exec.
  Pipe failure_ = Pipe::open();
  std::vector<Fd> fds_;
  std::vector<std::string> arguments_;
  std::vector<std::string> variables_;
};

bool set_limit(int resource, std::uint64_t amount) {
  rlimit limit{};
  if (amount == 0) return true;
  if (::getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(amount, limit.rlim_max);
  return ::setrlimit(resource, &limit) == 0;
}

/// Pumps one process's output until it exits, and ends it when time is up or on request.
class ProcessMonitor {
 public:
  ProcessMonitor(const Launch& launch, const OutputSink& sink, Pipe pipe)
      : launch_(launch),
        sink_(sink),
        output_(context_, pipe.reader.release()),
        deadline_(context_, launch.command.timeout),
        process_(context_.get_executor(), Starter(launch, pipe.writer).start()) {}

  Outcome run(const std::stop_token& stop) {
    const int pid = process_.id();
    if (launch_.on_start) launch_.on_start(pid);
    const std::stop_callback on_stop(
        stop, [this] { asio::post(context_, [this] { end(Ending::stopped); }); });
    if (launch_.command.timeout.count() > 0) await_deadline(deadline_.expiry());
    process_.async_wait([this](error_code /*failure*/, int /*status*/) {
      has_exited_ = true;
      deadline_.cancel();
      output_.cancel();
    });
    read_output();
    context_.run();
    const bool had_more = launch_.kills_group_on_exit && ::kill(-pid, SIGKILL) == 0;
    outcome_.left_processes = had_more && !launch_.has_watcher && outcome_.ending == Ending::exited;
    drain_output();
    const int status = process_.native_exit_code();
    outcome_.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return outcome_;
  }

 private:
  void end(Ending ending) {
    if (has_exited_ || outcome_.ending != Ending::exited) return;
    outcome_.ending = ending;
    launch_.kill(process_.id());
  }

  void await_deadline(asio::steady_timer::time_point original) {
    deadline_.async_wait([this, original](error_code cancelled) {
      if (cancelled || has_exited_) return;
      const auto& uncounted = launch_.command.uncounted_time;
      const auto now = asio::steady_timer::clock_type::now();
      const auto due = uncounted ? original + uncounted() : original;
      if (due <= now) return end(Ending::timed_out);
      deadline_.expires_at(std::max(due, now + std::chrono::milliseconds(20)));
      await_deadline(original);
    });
  }

  void read_output() {
    output_.async_read_some(asio::buffer(chunk_), [this](error_code failure, size_t size) {
      if (size > 0) sink_({chunk_.data(), size});
      if (!failure && !has_exited_) read_output();
    });
  }

  /// Takes what the pipe still holds, without waiting for whoever else has it open.
  void drain_output() {
    output_.non_blocking(true);
    error_code empty;
    for (int round = 0; round < 16 && !empty; ++round) {
      const size_t size = output_.read_some(asio::buffer(chunk_), empty);
      if (size > 0) sink_({chunk_.data(), size});
    }
  }

  const Launch& launch_;
  const OutputSink& sink_;
  asio::io_context context_{1};
  asio::posix::stream_descriptor output_;
  asio::steady_timer deadline_;
  bp::process process_;
  std::vector<char> chunk_ = std::vector<char>(size_t{64} * 1024);
  Outcome outcome_;
  bool has_exited_ = false;
};

}  // namespace

Launch plain_launch(const Command& command, const Environment& environment) {
  Launch launch{.command = command,
                .arguments = {"/bin/sh", "-c", R"(exec "$@")", "sh"},
                .environment = environment,
                .kill = [](int pid) { ::kill(-pid, SIGKILL); },
                .kills_group_on_exit = true};
  launch.arguments.insert(launch.arguments.end(), command.arguments.begin(),
                          command.arguments.end());
  return launch;
}

Launch tethered_launch(const Command& command, const Environment& environment, const Pipe& tether) {
  Launch launch = plain_launch(command, environment);
  // Nothing is ever written to descriptor 3, so reading it returns when this process is gone.
  launch.arguments.at(2) =
      R"(( { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & ); exec "$@" 3<&-)";
  launch.extra_fds = {tether.reader.get()};
  launch.has_watcher = true;
  return launch;
}

bool set_limits(const Limits& limits, bool has_user_namespace) {
  if (limits.memory_bytes > 0) probes::volunteer_for_out_of_memory_kill();
  return set_limit(RLIMIT_CPU, limits.cpu_seconds) &&
         (!has_user_namespace ||
          set_limit(RLIMIT_NPROC, limits.processes * process_ceiling_factor));
}

Outcome run_process(const Launch& launch, const OutputSink& output, const std::stop_token& stop) {
  ProcessMonitor monitor(launch, output, Pipe::open());
  return monitor.run(stop);
}

}  // namespace galley::sandbox
