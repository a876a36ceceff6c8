#include "machine/command_streams.hpp"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

/// Only a terminal's own session is told of a new size, so the size is polled.
constexpr std::chrono::milliseconds terminal_size_interval(100);

template <typename T>
std::string bytes_of_struct(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string size_of_terminal(int device) {
  winsize size{};
  ::ioctl(device, TIOCGWINSZ, &size);
  return bytes_of_struct(size);
}

bool are_one_file(int first, int second) {
  struct stat one{};
  struct stat other{};
  return ::fstat(first, &one) == 0 && ::fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

}  // namespace

CommandStreams::CommandStreams(MachineConnection& connection, wire::Id id, const Command& command,
                               wire::Request& request, const OutputSink& sink)
    : connection_(connection), id_(id), sink_(sink) {
  if (command.terminal) join_terminal(*command.terminal, request);
  if (command.inherits_stdio) {
    join_stdio(request);
    return;
  }
  copies_.push_back({.from = open(wire::Slot::errors), .is_from_command = true});
  if (command.channel < 0) return;
  request.input = request.output = wire::Stdio::channel;
  join_both_ways(wire::Slot::input, command.channel);
}

CommandStreams::~CommandStreams() {
  for (const auto& [slot, socket] : sockets_) {
    connection_.abandon_stream(wire::stream_of(id_, slot));
  }
  if (terminal_ >= 0) ::tcsetattr(terminal_, TCSANOW, &terminal_settings_);
}

int CommandStreams::open(wire::Slot slot) {
  return (sockets_[slot] = connection_.open_stream(wire::stream_of(id_, slot))).get();
}

void CommandStreams::join_both_ways(wire::Slot slot, int own) {
  const int socket = open(slot);
  copies_.push_back({.from = own, .to = socket});
  copies_.push_back({.from = socket, .to = own, .is_from_command = true});
}

void CommandStreams::join_stdio(wire::Request& request) {
  using wire::Stdio;
  const auto kind_of = [&](int fd) {
    return terminal_ >= 0 && ::isatty(fd) != 0 ? Stdio::terminal : Stdio::pipe;
  };
  request.input = kind_of(STDIN_FILENO);
  request.errors = kind_of(STDERR_FILENO);
  // With one pipe for both, what they write stays in order.
  request.output =
      are_one_file(STDOUT_FILENO, STDERR_FILENO) ? Stdio::errors : kind_of(STDOUT_FILENO);
  if (request.input == Stdio::pipe) copies_.push_back({STDIN_FILENO, open(wire::Slot::input)});
  if (request.output == Stdio::pipe)
    copies_.push_back({open(wire::Slot::output), STDOUT_FILENO, true});
  if (request.errors == Stdio::pipe)
    copies_.push_back({open(wire::Slot::errors), STDERR_FILENO, true});
}

/// The terminal inside echoes and sends signals, so the one here must only carry bytes.
void CommandStreams::join_terminal(const CommandTerminal& terminal, wire::Request& request) {
  if (::tcgetattr(terminal.device, &terminal_settings_) != 0)
    throw_errno("cannot read the settings of {}", terminal.path);
  terminal_ = terminal.device;
  request.terminal_settings = bytes_of_struct(terminal_settings_);
  request.terminal_size = terminal_size_ = size_of_terminal(terminal_);
  termios raw = terminal_settings_;
  ::cfmakeraw(&raw);
  ::tcsetattr(terminal_, TCSANOW, &raw);
  join_both_ways(wire::Slot::terminal, terminal_);
  join_both_ways(wire::Slot::stops, terminal.stops);
}

void CommandStreams::pass_on_terminal_size() {
  const std::string size = size_of_terminal(terminal_);
  if (std::exchange(terminal_size_, size) != size) connection_.send(wire::Kind::resize, id_, size);
}

void CommandStreams::copy(int wakeup, std::chrono::milliseconds timeout) {
  std::vector<pollfd> waits;
  waits.reserve(copies_.size() + 1);
  for (const Copy& copy : copies_) {
    waits.push_back(copy.pending.empty() ? pollfd{copy.has_ended ? -1 : copy.from, POLLIN, 0}
                                         : pollfd{copy.to, POLLOUT, 0});
  }
  waits.push_back({wakeup, POLLIN, 0});
  if (terminal_ >= 0) timeout = std::min(timeout, terminal_size_interval);
  ::poll(waits.data(), waits.size(), static_cast<int>(timeout.count()));
  if (terminal_ >= 0) pass_on_terminal_size();
  for (size_t index = 0; index < copies_.size(); ++index) {
    if (waits[index].revents != 0) advance(copies_[index]);
  }
}

void CommandStreams::advance(Copy& copy) const {
  if (!copy.pending.empty()) {
    // The caller's descriptors may block, but one that is ready takes this much at once.
    const ssize_t size =
        wire::write_some(copy.to, std::string_view(copy.pending).substr(0, PIPE_BUF));
    if (size > 0) copy.pending.erase(0, static_cast<size_t>(size));
    if (size >= 0 || wire::is_transient_failure()) return;
    copy = {.from = copy.from, .to = copy.to, .has_ended = true};
    if (copy.from > STDERR_FILENO) ::shutdown(copy.from, SHUT_RD);
    return;
  }
  std::array<char, size_t{64} * 1024> chunk;
  const ssize_t size = ::read(copy.from, chunk.data(), chunk.size());
  if (size > 0 && copy.to < 0) return sink_({chunk.data(), static_cast<size_t>(size)});
  if (size > 0) copy.pending.assign(chunk.data(), static_cast<size_t>(size));
  if (size > 0 || (size < 0 && wire::is_transient_failure())) return;
  copy.has_ended = true;
  if (!copy.is_from_command) ::shutdown(copy.to, SHUT_WR);
}

bool CommandStreams::is_drained() const {
  return std::ranges::all_of(
      copies_, [](const Copy& copy) { return !copy.is_from_command || copy.has_ended; });
}

}  // namespace galley::sandbox
