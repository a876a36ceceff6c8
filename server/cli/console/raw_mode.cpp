#include "cli/console/raw_mode.hpp"

#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

namespace galley::cli {
namespace {

/// DEC's private modes 2004 and 1004 are bracketed paste and reports of focus.
constexpr std::string_view modes_on = "\x1B[?2004h\x1B[?1004h";
constexpr std::string_view modes_off = "\x1B[?2004l\x1B[?1004l";

termios cooked_settings;
std::atomic<bool> is_raw = false;

void send_modes(std::string_view bytes) {
  std::ignore = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
}

void leave_and_die(int signal) {
  leave_raw_mode();
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

void catch_fatal_signals() {
  for (const int signal :
       {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGQUIT, SIGSEGV, SIGUSR1, SIGUSR2, SIGXCPU}) {
    // A sanitizer's handler stays.
    struct sigaction current{};
    ::sigaction(signal, nullptr, &current);
    if (current.sa_handler == SIG_DFL) std::ignore = std::signal(signal, leave_and_die);
  }
}

void apply_raw_settings() {
  termios raw = cooked_settings;
  raw.c_iflag &= ~static_cast<tcflag_t>(ICRNL | INLCR | IGNCR | ISTRIP | IXON);
  raw.c_lflag &= ~static_cast<tcflag_t>(ECHO | ICANON | IEXTEN | ISIG);
  raw.c_oflag |= OPOST | ONLCR;
  raw.c_cc[VMIN] = 0;
  raw.c_cc[VTIME] = 0;
  // In the background this stops the process, until the user brings it to the foreground.
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
  send_modes(modes_on);
}

}  // namespace

void enter_raw_mode() {
  catch_fatal_signals();
  // Waits for the foreground in the same way, or the settings would be those of the shell's prompt.
  ::tcdrain(STDIN_FILENO);
  ::tcgetattr(STDIN_FILENO, &cooked_settings);
  is_raw = true;
  apply_raw_settings();
}

void leave_raw_mode() {
  if (!is_raw.exchange(false)) return;
  send_modes(modes_off);
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked_settings);
}

bool repair_raw_mode() {
  termios current{};
  if (!is_raw || ::tcgetattr(STDIN_FILENO, &current) != 0 || (current.c_lflag & ISIG) == 0)
    return false;
  apply_raw_settings();
  return true;
}

}  // namespace galley::cli
