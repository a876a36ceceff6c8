#include "cli/commands/remote_command.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <tuple>

#include "cli/json_frontend.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal.hpp"
#include "galley/sandbox/error.hpp"
#include "remote/connection.hpp"

namespace galley::cli {
namespace {

/// Galley there could not turn off bracketed paste and reports of focus, or show the cursor again.
constexpr std::string_view terminal_reset = "\x1B[?2004l\x1B[?1004l\x1B[?25h\x1B[0m\x1B[2B\r\n";

std::atomic<pid_t> running_ssh = 0;
std::atomic<bool> was_ssh_stopped = false;

void stop_ssh(int /*signal*/) {
  was_ssh_stopped = true;
  if (const pid_t pid = running_ssh; pid != 0) ::kill(pid, SIGTERM);
}

/// `ssh` makes standard error non-blocking, and after `2>&1` that is standard output too. A reader
/// that has left, such as `head`, is no fault, and must not cut off what Galley is doing there.
void write_patiently(std::string_view bytes) {
  while (!bytes.empty()) {
    pollfd request{.fd = STDOUT_FILENO, .events = POLLOUT};
    ::poll(&request, 1, -1);
    const ssize_t size = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (size < 0 && errno == EPIPE) return;
    if (size < 0 && errno != EAGAIN && errno != EINTR) throw_errno("cannot write");
    if (size > 0) bytes.remove_prefix(static_cast<size_t>(size));
  }
}

struct ShownOutput {
  bool names_a_command = false;
  bool is_within_line = false;
};

ShownOutput show_remote_output(const sandbox::Fd& output) {
  std::array<char, 65536> piece{};
  ShownOutput shown;
  for (;;) {
    const ssize_t size = ::read(output.get(), piece.data(), piece.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return shown;
    const std::string_view bytes(piece.data(), static_cast<size_t>(size));
    if (bytes.find("galley ") != std::string_view::npos) shown.names_a_command = true;
    shown.is_within_line = !bytes.ends_with('\n');
    write_patiently(bytes);
  }
}

void wait_for_remote_start(remote::Connection& connection, const RemoteOptions& options) {
  try {
    connection.wait_until_ready();
  } catch (const Error& failure) {
    if (options.prints_events) print_json_error(failure.what());
    throw;
  }
}

void explain_lost_connection(const RemoteOptions& options) {
  const remote::Address& address = options.address;
  Terminal terminal(stderr);
  const std::string cause =
      was_ssh_stopped ? "Stopped." : fmt::format("The connection to {} was lost.", address.host);
  terminal.prose(cause + " The session and its draft are kept there.", Style::yellow);
  if (options.prints_events) print_json_error(cause);
  if (options.resume_options.empty())
    return terminal.line(
        fmt::format("See where things stand with: galley status {}", address.as_option()));
  terminal.line(
      fmt::format("Go on with: galley {} {}", address.as_option(), options.resume_options));
  terminal.line("There, /retry goes on with a turn that was cut off.");
  if (options.may_be_unstored)
    terminal.prose(
        "If you had sent no message yet, leave out -c, which would open an older session.",
        Style::plain);
}

}  // namespace

int run_remotely(const RemoteOptions& options) {
  const bool has_terminal = Terminal().is_interactive() && !options.input;
  remote::Call call{.words = options.words};
  if (options.input) {
    call.input_size = options.input->text.size();
    call.input_path = options.input->path;
  }
  remote::Connection connection(options.address, call,
                                has_terminal ? remote::Input::terminal : remote::Input::pipe);
  if (options.input) connection.send(options.input->text);
  connection.end_input();
  wait_for_remote_start(connection, options);
  // The terminal is raw by now.
  if (has_terminal && !options.resume_options.empty())
    write_patiently(fmt::format("Connected to {}.\r\n", options.address.host));
  running_ssh = connection.pid();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    std::ignore = std::signal(signal, stop_ssh);
  }
  const ShownOutput shown = show_remote_output(connection.output());
  running_ssh = 0;
  const int status = connection.wait();
  if (status == remote::ssh_failure_status || was_ssh_stopped) {
    if (has_terminal) write_patiently(terminal_reset);
    if (!has_terminal && shown.is_within_line) write_patiently("\n");
    explain_lost_connection(options);
    return was_ssh_stopped ? interrupted_status : status;
  }
  if (shown.names_a_command && Terminal().is_screen()) {
    Terminal(stderr).prose(fmt::format("That was on {}, so each such command needs {}",
                                       options.address.host, options.address.as_option()),
                           Style::dim);
  }
  return status;
}

}  // namespace galley::cli
