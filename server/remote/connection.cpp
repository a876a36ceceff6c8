#include "remote/connection.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <utility>

#include "base/spawn.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::remote {
namespace {

constexpr int not_found_status = 127;
/// A Galley that does not know `serving_command` exits with this.
constexpr int wrong_usage_status = 2;
/// Linux takes no argument over 128 KiB.
constexpr size_t remote_command_limit = 130'000;

/// The account's shell runs this, and may be fish or csh, so it is one line of plainly quoted
/// words.
///
/// Galley starts from a login shell, since that sets the user's PATH and API keys. The connection
/// is on descriptors 3 and 4 meanwhile, so that a profile can neither read it nor write to it.
std::string remote_command_for(const Call& call) {
  constexpr std::string_view log_in =
      R"(exec 3<&0 4>&1 </dev/null >&2; export GALLEY_START="$1"; )"
      R"(case $SHELL in */bash|*/zsh|*/fish|*/ksh) exec "$SHELL" -lc "$2";; esac; exec sh -lc "$2")";
  const std::string start = fmt::format(
      "unset GALLEY_START; PATH=$PATH:$HOME/.local/bin; exec galley {} {} <&3 >&4 3<&- 4>&-",
      serving_command, call.encode());
  if (start.size() > remote_command_limit)
    throw Error(
        "the command line is too long for --remote. Pipe a long text in, as in galley run TASK < "
        "FILE.");
  return fmt::format(R"(exec sh -c '{}' sh '{}' 'exec sh -c "$GALLEY_START"')", log_in, start);
}

std::vector<std::string> ssh_words_for(const Address& address, const Call& call, Input input) {
  return {"ssh", input == Input::terminal ? "-t" : "-T",
          // A pasted "~." must not hang up.
          "-oEscapeChar=none", "-oRemoteCommand=none", "-oLogLevel=ERROR",
          "-oServerAliveInterval=15", "--", address.host, remote_command_for(call)};
}

/// Unlike Galley's other programs, `ssh` stays in this process group, where it can ask for a
/// password.
pid_t start_ssh(std::vector<std::string> words, const sandbox::Fd& input,
                const sandbox::Fd& output) {
  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  if (input) ::posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  const auto [pid, error] = spawn(std::move(words), &actions, nullptr);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  throw Error("--remote needs OpenSSH's ssh on your PATH, and cannot run it: {}",
              std::generic_category().message(error));
}

/// Reads byte by byte, so that all after the line stays unread. It is empty at the end.
std::string read_one_line(const sandbox::Fd& stream) {
  std::string line;
  while (!line.ends_with('\n')) {
    const std::string byte = stream.read(1);
    if (byte.empty()) break;
    line += byte;
  }
  return line;
}

}  // namespace

Connection::Connection(Address address, Call call, Input input)
    : address_(std::move(address)), record_(address_.host) {
  call.id = record_.id();
  call.dropped_ids = record_.dropped_ids();
  call.folder = address_.path;
  sandbox::Pipe to_ssh = input == Input::pipe ? sandbox::Pipe::open() : sandbox::Pipe();
  sandbox::Pipe from_ssh = sandbox::Pipe::open();
  try {
    pid_ = start_ssh(ssh_words_for(address_, call, input), to_ssh.reader, from_ssh.writer);
  } catch (const Error&) {
    record_.remove();
    throw;
  }
  input_ = std::move(to_ssh.writer);
  output_ = std::move(from_ssh.reader);
}

Connection::~Connection() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGTERM);
  wait();
}

std::string Connection::wait_until_ready() {
  for (std::string line = read_one_line(output_); !line.empty(); line = read_one_line(output_)) {
    const size_t ready = line.find(ready_mark);
    const size_t failure = line.find(failure_mark);
    // All else comes from the shell's start-up files.
    const std::string noise = line.substr(0, std::min(ready, failure));
    if (!noise.empty()) fmt::print(stderr, "{}\r\n", without_ending(noise));
    const std::string said = url_decoded(trim(line.substr(line.rfind(' ') + 1)));
    if (failure != std::string::npos) {
      wait();
      throw Error("{}: {}", address_.host, said);
    }
    if (ready == std::string::npos) continue;
    record_.remove_dropped();
    return said;
  }
  explain_failed_start();
}

void Connection::explain_failed_start() {
  const int status = wait();
  record_.remove();
  const std::string& host = address_.host;
  if (status == ssh_failure_status)
    throw Error("ssh could not connect to {0}. Check that `ssh {0}` works.", host);
  if (status == not_found_status)
    throw Error(
        "Galley is not installed on {}. Install it there, as ~/.local/bin/galley or on the PATH of "
        "your login shell.",
        host);
  if (status == wrong_usage_status)
    throw Error("the Galley on {} is too old for --remote. Install version " GALLEY_VERSION
                " there.",
                host);
  throw Error(
      "Galley did not start on {0}, where the shell ended with status {1}. Check that `ssh {0} "
      "galley --version` works.",
      host, status);
}

void Connection::send(std::string_view bytes) const {
  try {
    input_.write(bytes);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): `wait` tells.
  }
}

int Connection::wait() {
  const pid_t pid = std::exchange(pid_, 0);
  int status = 0;
  while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  if (!WIFEXITED(status) || WEXITSTATUS(status) == ssh_failure_status) return ssh_failure_status;
  record_.remove();
  return WEXITSTATUS(status);
}

}  // namespace galley::remote
