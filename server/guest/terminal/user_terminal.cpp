#include "guest/terminal/user_terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <tuple>

namespace galley::guest {
namespace {

constexpr std::string_view enter_alternate_screen = "\x1B[?1049h";
constexpr std::string_view leave_alternate_screen = "\x1B[?1049l";
/// Ends what a guest that was killed may have left on. None of it moves the cursor or erases text.
constexpr std::string_view reset_screen_modes =
    "\x18"                                          // An unfinished control sequence
    "\x1B[?2026l"                                   // Synchronized output
    "\x1B[?1000l\x1B[?1002l\x1B[?1003l\x1B[?1006l"  // Reports of the mouse
    "\x1B[?1004l\x1B[?2004l\x1B[?2031l"             // Reports of focus, pastes and colour schemes
    "\x1B[=0;1u\x1B[>4;0m\x1B[?1l\x1B>"             // Other codes for keys
    "\x1B\x37\x1B[r\x1B\x38"                        // A scrolling region
    "\x1B(B\x1B[0m\x1B[?7h\x1B[?25h";  // Line drawing, colours, no wrapping and a hidden cursor

constexpr std::array fatal_signals = {SIGABRT, SIGALRM, SIGBUS,  SIGFPE,  SIGILL,
                                      SIGQUIT, SIGSEGV, SIGUSR1, SIGUSR2, SIGXCPU};

/// All that signal handlers use.
struct TerminalState {
  std::atomic<int> screen = -1;
  std::atomic<int> signals = -1;
  std::atomic<bool> is_raw = false;
  std::atomic<bool> has_shown_escapes = false;
  std::atomic<bool> is_on_alternate_screen = false;
  termios cooked{};
};
TerminalState terminal_state;

int find_screen() {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO}) {
    if (::isatty(stream) != 0) return stream;
  }
  return -1;
}

void write_to_screen(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = ::write(terminal_state.screen, bytes.data(), bytes.size());
    if (size >= 0) {
      bytes.remove_prefix(static_cast<size_t>(size));
    } else if (errno == EAGAIN) {
      pollfd room{.fd = terminal_state.screen, .events = POLLOUT};
      ::poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

/// Unread input is dropped, so that no answer of the terminal to the guest can pass for the user's.
void restore_cooked_mode() {
  if (terminal_state.is_raw.exchange(false))
    ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &terminal_state.cooked);
}

void restore_terminal() {
  if (terminal_state.is_on_alternate_screen.exchange(false))
    write_to_screen(leave_alternate_screen);
  if (terminal_state.has_shown_escapes.exchange(false)) write_to_screen(reset_screen_modes);
  restore_cooked_mode();
}

void restore_terminal_and_die(int signal) {
  restore_terminal();
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

void report_terminal_signal(int /*signal*/) {
  const int saved = errno;
  std::ignore = ::write(terminal_state.signals, "!", 1);
  errno = saved;
}

bool is_in_foreground() {
  const pid_t group = ::tcgetpgrp(STDIN_FILENO);
  return group < 0 || group == ::getpgrp();
}

}  // namespace

bool UserTerminal::exists() {
  return find_screen() >= 0;
}

UserTerminal::UserTerminal()
    : is_input_(::isatty(STDIN_FILENO) != 0),
      is_exclusive_(is_input_ && ::isatty(STDOUT_FILENO) != 0) {
  terminal_state.screen = find_screen();
  terminal_state.signals = signals_.writer.get();
  ::fcntl(signals_.reader.get(), F_SETFL, O_NONBLOCK);
  ::fcntl(signals_.writer.get(), F_SETFL, O_NONBLOCK);
  std::ignore = std::signal(SIGWINCH, report_terminal_signal);
  std::ignore = std::signal(SIGCONT, report_terminal_signal);
  for (const int signal : fatal_signals) {
    // A sanitizer's handler stays.
    struct sigaction current{};
    ::sigaction(signal, nullptr, &current);
    if (current.sa_handler == SIG_DFL) std::ignore = std::signal(signal, restore_terminal_and_die);
  }
}

UserTerminal::~UserTerminal() {
  std::ignore = std::signal(SIGWINCH, SIG_DFL);
  std::ignore = std::signal(SIGCONT, SIG_DFL);
  restore_terminal();
  const bool is_within_line = !recent_output_.empty() && !recent_output_.ends_with('\n');
  if (is_exclusive_ && is_within_line) write_to_screen("\n");
}

void UserTerminal::catch_up(const sandbox::Fd& master) {
  std::array<char, 64> reports{};
  std::ignore = ::read(signals_.reader.get(), reports.data(), reports.size());
  winsize size{};
  if (::ioctl(terminal_state.screen, TIOCGWINSZ, &size) == 0)
    ::ioctl(master.get(), TIOCSWINSZ, &size);
  has_keyboard_ = is_input_ && is_in_foreground();
  if (!has_keyboard_ || !is_exclusive_) return;
  if (!terminal_state.is_raw && ::tcgetattr(STDIN_FILENO, &terminal_state.cooked) != 0) return;
  termios raw = terminal_state.cooked;
  ::cfmakeraw(&raw);
  terminal_state.is_raw = true;
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

void UserTerminal::release_keyboard() {
  has_keyboard_ = false;
  restore_cooked_mode();
}

termios UserTerminal::settings_for_guest() const {
  termios settings{};
  ::tcgetattr(terminal_state.screen, &settings);
  if (is_exclusive_) return settings;
  // The user's terminal goes on doing both.
  settings.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);
  return settings;
}

void UserTerminal::show(std::string_view bytes) {
  recent_output_ += bytes;
  if (bytes.find('\x1B') != std::string_view::npos) terminal_state.has_shown_escapes = true;
  // These values are one more than a position, so that zero stands for "not found".
  const size_t entered = recent_output_.rfind(enter_alternate_screen) + 1;
  const size_t left = recent_output_.rfind(leave_alternate_screen) + 1;
  if (entered != left) terminal_state.is_on_alternate_screen = entered > left;
  const size_t kept = std::min(recent_output_.size(), enter_alternate_screen.size());
  recent_output_.erase(0, recent_output_.size() - kept);
  write_to_screen(bytes);
}

void UserTerminal::suspend() {
  release_keyboard();
  // A script that has started Galley must be suspended too. Only `raise` waits until this one is.
  const auto before = std::signal(SIGTSTP, SIG_IGN);
  ::kill(0, SIGTSTP);
  std::ignore = std::signal(SIGTSTP, before);
  std::ignore = std::raise(SIGTSTP);
}

}  // namespace galley::guest
