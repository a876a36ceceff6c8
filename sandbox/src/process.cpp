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

#include "job_control.hpp"
#include "limits/cgroup.hpp"
#include "limits/probes.hpp"

namespace galley::sandbox {
namespace {

namespace asio = boost::asio;
namespace bp = boost::process::v2;
using boost::system::error_code;

bool set_limit(int resource, std::uint64_t amount) {
  rlimit limit{};
  if (amount == 0) return true;
  if (::getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(amount, limit.rlim_max);
  return ::setrlimit(resource, &limit) == 0;
}

/// Pumps one command's output until it exits, and ends it when time is up or on request.
class OutputPump {
 public:
  OutputPump(const Command& command, const OutputSink& sink, Fd output)
      : command_(command),
        sink_(sink),
        output_(context_, output.release()),
        deadline_(context_, command.timeout) {}

  /// The caller waits here for the command's exit, and then calls `note_exit`.
  asio::io_context& context() { return context_; }

  void note_exit() {
    has_exited_ = true;
    deadline_.cancel();
    output_.cancel();
  }

  Ending run(std::function<void()> kill, const std::stop_token& stop) {
    kill_ = std::move(kill);
    const std::stop_callback on_stop(
        stop, [this] { asio::post(context_, [this] { end(Ending::stopped); }); });
    if (command_.timeout.count() > 0) await_deadline(deadline_.expiry());
    read_output();
    context_.run();
    return ending_;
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

 private:
  void end(Ending ending) {
    if (has_exited_ || ending_ != Ending::exited) return;
    ending_ = ending;
    kill_();
  }

  void await_deadline(asio::steady_timer::time_point original) {
    deadline_.async_wait([this, original](error_code cancelled) {
      if (cancelled || has_exited_) return;
      const auto& uncounted = command_.uncounted_time;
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

  const Command& command_;
  const OutputSink& sink_;
  asio::io_context context_{1};
  asio::posix::stream_descriptor output_;
  asio::steady_timer deadline_;
  std::function<void()> kill_;
  std::vector<char> chunk_ = std::vector<char>(size_t{64} * 1024);
  Ending ending_ = Ending::exited;
  bool has_exited_ = false;
};

int start_launch(const Launch& launch, const CommandDescriptors& descriptors) {
  const std::optional<CommandTerminal>& terminal = launch.command.terminal;
  const auto prepare = [&](SetupStep& step) {
    if (launch.prepare && !launch.prepare(step)) return false;
    return !terminal || (step.begin("give the command its terminal") &&
                         ::ioctl(terminal->device, TIOCSCTTY, 0) == 0);
  };
  return start_program({.arguments = launch.arguments,
                        .environment = variables_of(launch.command, launch.environment),
                        .descriptors = descriptors.in_order,
                        .prepare = prepare});
}

}  // namespace

CommandDescriptors::CommandDescriptors(const Command& command, const std::vector<int>& extra)
    : nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC)),
      in_order{nothing.get(), output.writer.get(), output.writer.get()} {
  if (command.inherits_stdio) in_order = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  if (command.channel >= 0) in_order[0] = in_order[1] = command.channel;
  in_order.insert(in_order.end(), extra.begin(), extra.end());
  if (!command.terminal) return;
  for (int& stream : std::span(in_order).first(3)) {
    if (::isatty(stream) != 0) stream = command.terminal->device;
  }
  in_order.resize(terminal_stops_fd + 1, nothing.get());
  in_order[terminal_device_fd] = command.terminal->device;
  in_order[terminal_stops_fd] = command.terminal->stops;
}

Environment variables_of(const Command& command, const Environment& environment) {
  Environment variables = command.variables;
  variables.insert(environment.begin(), environment.end());
  return variables;
}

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
  CommandDescriptors descriptors(launch.command, launch.extra_fds);
  OutputPump pump(launch.command, output, std::move(descriptors.output.reader));
  const int pid = start_launch(launch, descriptors);
  bp::process process(pump.context().get_executor(), pid);
  descriptors.output.writer = Fd();
  if (launch.on_start) launch.on_start(pid);
  process.async_wait([&](error_code /*failure*/, int /*status*/) { pump.note_exit(); });
  Outcome outcome{.ending = pump.run([&] { launch.kill(pid); }, stop)};
  const bool had_more = launch.kills_group_on_exit && ::kill(-pid, SIGKILL) == 0;
  outcome.left_processes = had_more && !launch.has_watcher && outcome.ending == Ending::exited;
  pump.drain_output();
  const int status = process.native_exit_code();
  outcome.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return outcome;
}

Ending follow_command(FollowedCommand followed, const OutputSink& output,
                      const std::stop_token& stop) {
  OutputPump pump(followed.command, output, std::move(followed.output));
  asio::posix::stream_descriptor exit_signal(pump.context(), followed.exit_signal.release());
  exit_signal.async_wait(asio::posix::stream_descriptor::wait_read,
                         [&](error_code /*failure*/) { pump.note_exit(); });
  const Ending ending = pump.run(std::move(followed.kill), stop);
  pump.drain_output();
  return ending;
}

}  // namespace galley::sandbox
