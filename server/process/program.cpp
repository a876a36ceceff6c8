#include "process/program.hpp"

#include <sys/socket.h>

#include <array>
#include <thread>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::process {
namespace {

constexpr size_t error_text_limit = 2000;

/// Ends the threads that use the other end of a socket, even if the launch throws.
struct ShutdownOnExit {
  int socket;

  ~ShutdownOnExit() { ::shutdown(socket, SHUT_RDWR); }
};

/// Gives up quietly if the program stops reading, since its status then tells what went wrong.
void send_input(int socket, std::string_view input) {
  while (!input.empty()) {
    const ssize_t size = ::send(socket, input.data(), input.size(), MSG_NOSIGNAL);
    if (size < 0 && errno != EINTR) break;
    if (size > 0) input.remove_prefix(static_cast<size_t>(size));
  }
  ::shutdown(socket, SHUT_WR);
}

/// Reads on beyond `limit`, so that the program is never blocked.
std::string receive_output(int socket, size_t limit) {
  std::string output;
  std::vector<char> chunk(size_t{64} * 1024);
  while (true) {
    const ssize_t size = ::recv(socket, chunk.data(), chunk.size(), 0);
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return output;
    output.append(chunk.data(), std::min(static_cast<size_t>(size), limit - output.size()));
  }
}

/// With a stale LD_PRELOAD, the loader warns once for every program that takes part in the launch.
std::string without_loader_warnings(std::string_view errors) {
  std::string kept;
  for (const std::string_view line : split_lines(errors)) {
    if (!line.starts_with("ERROR: ld.so: ")) kept += line;
  }
  return kept;
}

}  // namespace

std::string ProgramResult::error_text() const {
  const std::string_view text = trim(errors);
  if (text.empty()) return fmt::format("exit status {}", status);
  return to_utf8(last_bytes(text, error_text_limit));
}

Channel::Channel() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw_errno("could not be given a socket");
  ours = sandbox::Fd::closing_on_exec(ends[0]);
  theirs = sandbox::Fd::closing_on_exec(ends[1]);
}

ProgramResult run_program(Launcher& launcher, sandbox::Command command, std::string_view input,
                          const std::stop_token& stop, size_t output_limit, Streams streams) {
  const std::string_view name = sandbox::name_of(command.arguments.front());
  const Channel channel;
  if (streams == Streams::separate) command.channel = channel.theirs.get();
  ProgramResult result;
  const auto keep_errors = [&](std::string_view bytes) {
    result.errors += bytes.substr(0, output_limit - result.errors.size());
  };
  sandbox::Outcome outcome{.ending = sandbox::Ending::stopped};
  if (!stop.stop_requested()) {
    const std::jthread writer(send_input, channel.ours.get(), input);
    const std::jthread reader(
        [&] { result.output = receive_output(channel.ours.get(), output_limit); });
    const ShutdownOnExit shutdown{channel.theirs.get()};
    outcome = launcher.run(command, keep_errors, stop);
  }
  if (outcome.ending == sandbox::Ending::stopped)
    throw Stopped(fmt::format("{} was stopped.", name));
  if (outcome.ending == sandbox::Ending::timed_out) {
    throw Error("{} was stopped after {} minutes.", name,
                std::chrono::ceil<std::chrono::minutes>(command.timeout).count());
  }
  result.status = outcome.status;
  result.errors = without_loader_warnings(result.errors);
  return result;
}

}  // namespace galley::process
