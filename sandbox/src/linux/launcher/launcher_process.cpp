#include "linux/launcher/launcher_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <tuple>
#include <utility>

#include "galley/sandbox/error.hpp"
#include "linux/home_mounts.hpp"
#include "linux/launch_steps.hpp"
#include "linux/launcher/messages.hpp"
#include "linux/namespaces.hpp"
#include "machine/executor_program.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t setup_message_limit = 2000;
constexpr int stop_check_ms = 10;

/// Our end learns the process id of whoever sends to it, as this PID namespace numbers it.
FdChannel open_packet_channel() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot create a socket pair");
  FdChannel channel{Fd(ends[0]), Fd(ends[1])};
  const int on = 1;
  if (::setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0)
    throw_errno("cannot set up a socket pair");
  return channel;
}

/// The program is in no folder and is sealed, so no command can replace or change it.
Fd executor_in_memory(bool is_executable) {
  // MFD_EXEC came with Linux 6.3, and earlier versions refuse it.
  constexpr unsigned executable_flag = 0x10;
  constexpr unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
  Fd file(::memfd_create("galley-executor", flags | (is_executable ? executable_flag : 0)));
  if (!file && errno == EINVAL) file = Fd(::memfd_create("galley-executor", flags));
  if (!file) throw_errno("cannot make the launcher's program");
  file.write(embedded_executor().bytes);
  ::lseek(file.get(), 0, SEEK_SET);
  if (::fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) != 0)
    throw_errno("cannot seal the launcher's program");
  return file;
}

std::vector<std::string> bubblewrap_command_line(const ViewRecipe& recipe) {
  std::vector<std::string> words = bubblewrap_options(recipe.mounts, recipe.is_resident);
  words.insert(words.begin(), recipe.bubblewrap);
  const std::string descriptor = std::to_string(launcher::program_fd);
  if (recipe.is_resident) {
    words.insert(words.end(), {"--", "/proc/self/fd/" + descriptor});
  } else {
    const std::string path = launcher::single_program_path;
    words.insert(words.end(), {"--perms", "0555", "--file", descriptor, path, "--", path});
  }
  words.emplace_back(recipe.is_resident ? launcher::resident_mode : launcher::single_mode);
  return words;
}

/// A launcher outlasts its first command, so it gets only what bubblewrap itself may need.
Environment variables_for_bubblewrap(Environment environment) {
  std::erase_if(environment, [](const auto& each) {
    return each.first != "HOME" && each.first != "PATH" && each.first != "LD_LIBRARY_PATH";
  });
  return environment;
}

bool is_readable_within(const Fd& source, int timeout_ms) {
  pollfd request{.fd = source.get(), .events = POLLIN};
  return ::poll(&request, 1, timeout_ms) > 0;
}

std::string read_waiting_text(const Fd& pipe) {
  std::string text(setup_message_limit, '\0');
  const ssize_t size =
      is_readable_within(pipe, 0) ? ::read(pipe.get(), text.data(), text.size()) : 0;
  text.resize(static_cast<size_t>(std::max<ssize_t>(size, 0)));
  return text;
}

}  // namespace

void refuse_to_start(std::string_view reason) {
  throw Error("The sandbox could not start, so nothing was run. {}", reason);
}

void WaitingProcess::kill() const {
  ::syscall(SYS_pidfd_send_signal, pidfd.get(), SIGKILL, nullptr, 0);
}

LauncherProcess::LauncherProcess(const LaunchContext& context, ViewRecipe recipe,
                                 const SeccompSupervisor& supervisor, int command_output)
    : recipe_(std::move(recipe)), stamp_(recipe_.mounts) {
  start_bubblewrap(context, supervisor, command_output);
  filters_ = supervisor.filters(are_sockets_covered_);
  if (!is_resident())
    launcher::send_packet(program_socket_, launcher::Setup::with(filters_).encode());
}

LauncherProcess::~LauncherProcess() {
  if (preparation_.valid()) preparation_.wait();
  // Bubblewrap exits once its program has, which is after all other processes in there.
  if (program_.pidfd) {
    program_.kill();
  } else {
    ::kill(-bubblewrap_, SIGKILL);
  }
  TEMP_FAILURE_RETRY(::waitpid(bubblewrap_, nullptr, 0));
}

void LauncherProcess::start_bubblewrap(const LaunchContext& context,
                                       const SeccompSupervisor& supervisor, int command_output) {
  FdChannel channel = open_packet_channel();
  const FdChannel controls = FdChannel::open();
  const Pipe coverage = Pipe::open();
  Pipe errors = Pipe::open();
  const Fd nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  const Fd executor = executor_in_memory(is_resident());
  const Limits limits{.memory_bytes = recipe_.memory_limit, .processes = recipe_.process_limit};
  const auto prepare = [&](SetupStep& step) {
    // The signal would come when this thread ends, and could leave bubblewrap's child waiting.
    if (::prctl(PR_SET_PDEATHSIG, 0) != 0 || !join_session(context, limits, step)) return false;
    if (recipe_.overlays.mount(is_resident() ? controls.theirs.get() : -1))
      std::ignore = ::write(coverage.writer.get(), "!", 1);
    return mount_in_private_home(recipe_.mounts.home_mounts, step) &&
           step.begin(installing_filters) && supervisor.install_base_filter();
  };
  const bool shows_console = !is_resident() && ::isatty(command_output) != 0;
  bubblewrap_ =
      start_program({.arguments = bubblewrap_command_line(recipe_),
                     .environment = variables_for_bubblewrap(context.policy.environment),
                     .descriptors = {nothing.get(), shows_console ? command_output : nothing.get(),
                                     errors.writer.get(), channel.theirs.get(), executor.get()},
                     .prepare = prepare});
  errors_ = std::move(errors.reader);
  program_socket_ = std::move(channel.ours);
  are_sockets_covered_ = is_readable_within(coverage.reader, 0);
  while (is_readable_within(controls.ours, 0)) {
    FdMessage control = receive_fd(controls.ours);
    // A control that is lost on its way stays in the list, where it makes the refresh fail.
    if (control.fd || control.failure == EMFILE) overlay_controls_.push_back(std::move(control.fd));
  }
}

bool LauncherProcess::suits(const ViewRecipe& recipe, const SeccompSupervisor& supervisor) const {
  return recipe_ == recipe && filters_ == supervisor.filters(are_sockets_covered_);
}

std::optional<WaitingProcess> LauncherProcess::await_report(Fd& socket, const Patience& patience) {
  while (!is_readable_within(socket, stop_check_ms)) {
    if (patience.stop.stop_requested() || std::chrono::steady_clock::now() > patience.deadline)
      return std::nullopt;
  }
  std::optional<launcher::Packet> packet = launcher::receive_packet(socket);
  if (!packet || packet->fds.empty()) {
    // The launcher's own message may still be on its way, unless it has gone.
    is_readable_within(errors_, packet ? 0 : stop_check_ms);
    refuse_to_start(packet ? launcher::Report::decode(packet->bytes).failure
                           : read_waiting_text(errors_));
  }
  packet->fds.resize(2);
  return WaitingProcess{.pid = packet->sender,
                        .pidfd = std::move(packet->fds[0]),
                        .socket = std::move(socket),
                        .seccomp_listener = std::move(packet->fds[1])};
}

std::optional<WaitingProcess> LauncherProcess::take_process(const Patience& patience) {
  if (program_socket_) {
    std::optional<WaitingProcess> program = await_report(program_socket_, patience);
    if (!program) return std::nullopt;
    if (!is_resident()) {
      program_.pidfd = Fd(::fcntl(program->pidfd.get(), F_DUPFD_CLOEXEC, 0));
      return program;
    }
    program_ = std::move(*program);
    stamp_.record_view(program_.pid, recipe_.mounts);
    stamp_.record_mapped_files(bubblewrap_);
  }
  if (!next_socket_) announce_command();
  std::optional<WaitingProcess> process = await_report(next_socket_, patience);
  if (process && is_readable_within(process->pidfd, 0)) refuse_to_start("Its launcher was killed.");
  return process;
}

void LauncherProcess::prepare_for_reuse() {
  // Nothing looks into an idle view, so its overlays stay empty until the next command.
  preparation_ = std::async(std::launch::async | std::launch::deferred, [this] {
    announce_command();
    return std::ranges::all_of(overlay_controls_, refresh_read_only_overlay);
  });
}

bool LauncherProcess::is_reusable() {
  return preparation_.get() && stamp_.is_current();
}

/// Has the launcher make a command's process 1, and does not wait for it.
void LauncherProcess::announce_command() {
  FdChannel channel = open_packet_channel();
  // If the launcher has gone, `take_process` finds the socket closed.
  launcher::send_packet(program_.socket, launcher::Setup::with(filters_).encode(),
                        {channel.theirs.get()});
  next_socket_ = std::move(channel.ours);
}

}  // namespace galley::sandbox
