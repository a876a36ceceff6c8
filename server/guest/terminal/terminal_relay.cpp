#include "guest/terminal/terminal_relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <tuple>

#include "galley/sandbox/error.hpp"

namespace galley::guest {
namespace {

constexpr auto time_to_save_state = std::chrono::seconds(3);
constexpr int relay_check_interval_ms = 100;
constexpr size_t relay_chunk_size = size_t{16} * 1024;
/// A pseudo-terminal holds much less than this, so any more comes from a process that still runs.
constexpr int waiting_chunks_limit = 256;

void take_one_byte(const sandbox::Fd& source) {
  char byte = 0;
  std::ignore = ::read(source.get(), &byte, 1);
}

}  // namespace

TerminalRelay::TerminalRelay(const std::stop_token& stop) {
  open_pseudo_terminal();
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw_errno("cannot create a socket");
  stops_ = sandbox::Fd::closing_on_exec(ends[0]);
  guests_stops_ = sandbox::Fd::closing_on_exec(ends[1]);
  ::fcntl(stops_.get(), F_SETFL, O_NONBLOCK);
  user_.catch_up(master_);
  thread_ = std::jthread([this, stop](const std::stop_token& done) { relay(stop, done); });
}

TerminalRelay::~TerminalRelay() {
  thread_ = {};
  pass_waiting_output();
}

void TerminalRelay::open_pseudo_terminal() {
  master_ = sandbox::Fd::closing_on_exec(::posix_openpt(O_RDWR | O_NOCTTY));
  std::array<char, 128> path{};
  if (!master_ || ::grantpt(master_.get()) != 0 || ::unlockpt(master_.get()) != 0 ||
      ::ptsname_r(master_.get(), path.data(), path.size()) != 0)
    throw_errno("cannot create a pseudo-terminal");
  path_ = path.data();
  device_ = sandbox::Fd(::open(path_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  const termios settings = user_.settings_for_guest();
  if (!device_ || ::tcsetattr(device_.get(), TCSANOW, &settings) != 0)
    throw_errno("cannot open {}", path_);
  ::fcntl(master_.get(), F_SETFL, O_NONBLOCK);
}

void TerminalRelay::relay(const std::stop_token& stop, const std::stop_token& done) {
  const auto wake = [this] { wake_.writer.write("!"); };
  const std::stop_callback on_stop(stop, wake);
  const std::stop_callback on_done(done, wake);
  while (!done.stop_requested()) {
    if (stop.stop_requested()) hang_up();
    if (kill_at_ && Clock::now() >= *kill_at_) kill_.request_stop();
    wait_and_pass_on();
  }
}

void TerminalRelay::wait_and_pass_on() {
  const bool reads_keys = user_.has_keyboard() && keys_.empty();
  const auto master_events = static_cast<short>(keys_.empty() ? POLLIN : POLLIN | POLLOUT);
  std::array<pollfd, 5> waits = {{{master_.get(), master_events},
                                  {reads_keys ? STDIN_FILENO : -1, POLLIN},
                                  {kill_at_ ? -1 : user_.signals(), POLLIN},
                                  {kill_at_ ? -1 : stops_.get(), POLLIN},
                                  {wake_.reader.get(), POLLIN}}};
  const bool must_check = kill_at_ || user_.waits_for_keyboard();
  if (::poll(waits.data(), waits.size(), must_check ? relay_check_interval_ms : -1) < 0) return;
  const auto& [master, keyboard, signals, stops, wake] = waits;
  if (!kill_at_ && (signals.revents != 0 || must_check)) user_.catch_up(master_);
  if (master.revents != 0) pass_output();
  if (keyboard.revents != 0 && user_.has_keyboard()) read_keys();
  if (!keys_.empty()) write_keys();
  if (stops.revents != 0) suspend_with_guest();
  if (wake.revents != 0) take_one_byte(wake_.reader);
}

/// Returns whether there was any.
bool TerminalRelay::pass_output() {
  std::array<char, relay_chunk_size> chunk{};
  const ssize_t size = ::read(master_.get(), chunk.data(), chunk.size());
  if (size > 0) user_.show({chunk.data(), static_cast<size_t>(size)});
  return size > 0;
}

void TerminalRelay::pass_waiting_output() {
  for (int count = 0; count < waiting_chunks_limit && pass_output(); ++count) {
  }
}

void TerminalRelay::read_keys() {
  std::array<char, relay_chunk_size> chunk{};
  const ssize_t size = ::read(STDIN_FILENO, chunk.data(), chunk.size());
  termios settings{};
  if (size > 0) {
    keys_.assign(chunk.data(), static_cast<size_t>(size));
  } else if (::tcgetattr(STDIN_FILENO, &settings) != 0) {
    hang_up();
  } else if (size == 0) {
    // A terminal that is not in raw mode reports Ctrl-D in this way.
    keys_.assign(1, static_cast<char>(settings.c_cc[VEOF]));
  }
}

void TerminalRelay::write_keys() {
  const ssize_t size = ::write(master_.get(), keys_.data(), keys_.size());
  if (size > 0) keys_.erase(0, static_cast<size_t>(size));
}

void TerminalRelay::suspend_with_guest() {
  take_one_byte(stops_);
  pass_waiting_output();
  if (kill_at_) return;
  user_.suspend();
  user_.catch_up(master_);
  std::ignore = ::write(stops_.get(), "\n", 1);
}

void TerminalRelay::hang_up() {
  if (kill_at_) return;
  kill_at_ = Clock::now();
  user_.release_keyboard();
  const pid_t job = ::tcgetpgrp(master_.get());
  if (job <= 1 || ::kill(-job, SIGHUP) != 0) return;
  ::kill(-job, SIGCONT);
  *kill_at_ += time_to_save_state;
}

}  // namespace galley::guest
