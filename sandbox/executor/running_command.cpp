#include "running_command.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <tuple>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox::executor {
namespace {

using wire::Slot;
using wire::Stdio;

Fd duplicate(const Fd& fd) {
  Fd copy(::fcntl(fd.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) throw_errno("cannot prepare a command's descriptors");
  return copy;
}

/// A command can open `/dev/stdout` only if what is behind it is its own.
void give_to(const User& user, const Fd& fd) {
  if (user.id != 0) std::ignore = ::fchown(fd.get(), user.id, static_cast<gid_t>(-1));
}

}  // namespace

RunningCommand::RunningCommand(wire::Multiplexer& link, wire::Id id, const wire::Request& request,
                               const User& user, unsigned first_cpu)
    : link_(link), id_(id), root_(id) {
  CommandFds fds = open_streams(request, user);
  Pipe report = Pipe::open();
  report_ = std::move(report.reader);
  fds.report = std::move(report.writer);
  if (request.has_agent_socket)
    fds.agent_socket = Fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  pid_ = start_process({request, root_, user, first_cpu}, fds);
  agent_socket_ = std::move(fds.agent_socket);
}

CommandFds RunningCommand::open_streams(const wire::Request& request, const User& user) {
  CommandFds fds;
  if (!request.terminal_settings.empty()) {
    fds.terminal = open_terminal(request, user);
    fds.stops = open_socket(Slot::stops);
  }
  const auto open_one = [&](Stdio kind, Slot slot) {
    if (kind == Stdio::pipe) return open_pipe(slot, user);
    if (kind == Stdio::errors) return duplicate(fds.errors);
    if (kind == Stdio::terminal) return duplicate(fds.terminal);
    if (kind == Stdio::channel)
      return slot == Slot::input ? open_socket(slot) : duplicate(fds.input);
    return Fd(::open("/dev/null", O_RDWR | O_CLOEXEC));
  };
  fds.errors = open_one(request.errors, Slot::errors);
  fds.input = open_one(request.input, Slot::input);
  fds.output = open_one(request.output, Slot::output);
  return fds;
}

Fd RunningCommand::open_pipe(Slot slot, const User& user) {
  Pipe pipe = Pipe::open();
  give_to(user, pipe.reader);
  const bool is_input = slot == Slot::input;
  link_.attach(wire::stream_of(id_, slot), std::move(is_input ? pipe.writer : pipe.reader));
  return std::move(is_input ? pipe.reader : pipe.writer);
}

Fd RunningCommand::open_socket(Slot slot) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot create a socket");
  link_.attach(wire::stream_of(id_, slot), Fd(ends[0]));
  return Fd(ends[1]);
}

Fd RunningCommand::open_terminal(const wire::Request& request, const User& user) {
  terminal_master_ = Fd(::open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC));
  std::array<char, 128> path{};
  if (!terminal_master_ || ::unlockpt(terminal_master_.get()) != 0 ||
      ::ptsname_r(terminal_master_.get(), path.data(), path.size()) != 0)
    throw_errno("cannot create a pseudo-terminal");
  Fd device(::open(path.data(), O_RDWR | O_NOCTTY | O_CLOEXEC | O_NOFOLLOW));
  termios settings{};
  request.terminal_settings.copy(reinterpret_cast<char*>(&settings), sizeof settings);
  if (!device || ::tcsetattr(device.get(), TCSANOW, &settings) != 0)
    throw_errno("cannot open {}", path.data());
  give_to(user, device);
  resize(request.terminal_size);
  link_.attach(wire::stream_of(id_, Slot::terminal), duplicate(terminal_master_));
  return device;
}

bool RunningCommand::read_report() {
  std::array<char, 1024> chunk{};
  const ssize_t size = ::read(report_.get(), chunk.data(), chunk.size());
  if (size <= 0) {
    report_end();
    return false;
  }
  reported_.append(chunk.data(), static_cast<size_t>(size));
  if (!has_started_ && reported_.front() == started_mark) {
    has_started_ = true;
    link_.send(wire::Kind::started, id_);
  }
  return true;
}

void RunningCommand::report_end() {
  int status = 0;
  ::waitpid(pid_, &status, 0);
  // In gVisor, a terminal's master does not end when its last user has gone.
  link_.end_when_empty(wire::stream_of(id_, Slot::terminal));
  if (!has_started_ && !reported_.empty()) return link_.send(wire::Kind::failed, id_, reported_);
  wire::Writer end;
  end.number(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
  end.number(reported_.ends_with(left_mark) ? 1 : 0);
  if (overrun_) {
    end.number(overrun_->resource == Resource::memory ? 1 : 0);
    end.number(overrun_->limit).number(overrun_->used_by_others);
  }
  link_.send(wire::Kind::exited, id_, end.bytes());
}

void RunningCommand::kill(std::optional<Overrun> overrun) {
  if (!std::exchange(is_killed_, true)) overrun_ = overrun;
  ::kill(pid_, SIGKILL);
}

void RunningCommand::hang_up() const {
  const pid_t job = ::tcgetpgrp(terminal_master_.get());
  if (job > 1 && ::kill(-job, SIGHUP) == 0) ::kill(-job, SIGCONT);
}

void RunningCommand::resize(std::string_view size) const {
  winsize window{};
  size.copy(reinterpret_cast<char*>(&window), sizeof window);
  ::ioctl(terminal_master_.get(), TIOCSWINSZ, &window);
}

}  // namespace galley::sandbox::executor
