#include "confinement/stream_relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

constexpr int stop_check_interval_ms = 100;
/// A process that has outlived its command could go on writing for ever.
constexpr int reads_after_end = 64;

/// Describes a standard stream, unless it is closed or a device such as a terminal.
std::optional<std::pair<dev_t, ino_t>> redirection_of(int fd) {
  struct stat info{};
  if (::fstat(fd, &info) != 0 || S_ISCHR(info.st_mode)) return std::nullopt;
  return std::pair{info.st_dev, info.st_ino};
}

void block_sigpipe_in_thread() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

StreamRelay::StreamRelay(const Relocation& relocation, Command command, const std::string& temp,
                         std::stop_token stop)
    : relocation_(relocation), command_(std::move(command)), stop_(std::move(stop)) {
  try {
    if (command_.channel >= 0 && !command_.has_raw_channel) {
      relay_channel();
    } else if (command_.inherits_stdio) {
      relay_inherited_output(temp);
    }
  } catch (const std::exception&) {
    ended_.writer = Fd();
    throw;
  }
}

StreamRelay::~StreamRelay() {
  command_ends_.clear();
  ended_.writer = Fd();
}

void StreamRelay::relay_channel() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw_errno("cannot create a socket");
  own_socket_ = Fd::closing_on_exec(ends[0]);
  command_ends_.push_back(Fd::closing_on_exec(ends[1]));
  const int outer = std::exchange(command_.channel, ends[1]);
  Fd replies(::fcntl(own_socket_.get(), F_DUPFD_CLOEXEC, 0));
  if (!replies) throw_errno("cannot create a socket");
  threads_.emplace_back(&StreamRelay::pass_output, this, std::move(replies), outer);
  threads_.emplace_back(&StreamRelay::pass_requests, this, outer, own_socket_.get());
}

void StreamRelay::relay_inherited_output(const std::string& temp) {
  const auto output = redirection_of(STDOUT_FILENO);
  const auto errors = redirection_of(STDERR_FILENO);
  if (!output && !errors) return;
  const std::string& folder = fifo_folder_.emplace(temp).path();
  std::string script = R"(exec "$@")";
  if (output) {
    threads_.emplace_back(&StreamRelay::pass_output, this, open_fifo(join(folder, "out")),
                          STDOUT_FILENO);
    script += R"( >"${0%/*}/out")";
  }
  if (errors && errors == output) {
    script += " 2>&1";
  } else if (errors) {
    threads_.emplace_back(&StreamRelay::pass_output, this, open_fifo(join(folder, "err")),
                          STDERR_FILENO);
    script += R"( 2>"${0%/*}/err")";
  }
  command_.arguments.insert(command_.arguments.begin(),
                            {"/bin/sh", "-c", script, join(folder, "sh")});
}

/// Returns the reading end. A writing end is kept, so that the FIFO has no end before the command.
Fd StreamRelay::open_fifo(const std::string& path) {
  constexpr int flags = O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC;
  if (::mkfifo(path.c_str(), 0600) != 0) throw_errno("cannot create {}", path);
  Fd reader(::open(path.c_str(), O_RDONLY | flags));
  struct stat info{};
  if (!reader || ::fstat(reader.get(), &info) != 0) throw_errno("cannot open {}", path);
  if (!S_ISFIFO(info.st_mode)) throw Error("{} has been replaced", path);
  if (!command_ends_.emplace_back(::open(path.c_str(), O_WRONLY | flags)))
    throw_errno("cannot open {}", path);
  return reader;
}

/// Output with a NUL may be an archive, which must keep its bytes. When nobody takes the output,
/// closing `source` lets the command know.
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is closed on return.
void StreamRelay::pass_output(Fd source, int target) const {
  block_sigpipe_in_thread();
  bool is_taken = true;
  bool is_text = true;
  const auto pass_on = [&](std::string_view bytes) { is_taken = is_taken && send(target, bytes); };
  RealPathFilter filter(relocation_, pass_on);
  read_until_end(source.get(), [&](std::string_view chunk) {
    is_text = is_text && chunk.find('\0') == std::string_view::npos;
    if (is_text) {
      filter.write(chunk);
    } else {
      filter.finish();
      pass_on(chunk);
    }
    return is_taken;
  });
  filter.finish();
}

/// Only lines of JSON, such as MCP's, are translated. Any other input passes as it comes.
void StreamRelay::pass_requests(int source, int target) const {
  block_sigpipe_in_thread();
  std::optional<bool> is_json;
  std::string line_start;
  read_until_end(source, [&](std::string_view chunk) {
    if (!is_json) is_json = chunk.starts_with('{');
    if (!*is_json) return send(target, chunk);
    const size_t size = chunk.rfind('\n') + 1;
    if (size == 0) {
      line_start += chunk;
      return true;
    }
    const std::string lines =
        std::exchange(line_start, chunk.substr(size)).append(chunk.substr(0, size));
    return send(target, relocation_.into_mirror(std::string_view(lines)));
  });
  send(target, line_start);
  ::shutdown(target, SHUT_WR);
}

void StreamRelay::read_until_end(int source,
                                 const std::function<bool(std::string_view)>& take) const {
  std::vector<char> chunk(size_t{64} * 1024);
  for (int reads_left = reads_after_end; reads_left > 0;) {
    std::array<pollfd, 2> waits = {
        {{.fd = source, .events = POLLIN}, {.fd = ended_.reader.get(), .events = POLLIN}}};
    if (::poll(waits.data(), waits.size(), -1) < 0) continue;
    if (waits[0].revents == 0) return;
    if (waits[1].revents != 0) --reads_left;
    const ssize_t size = ::read(source, chunk.data(), chunk.size());
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (size <= 0 || !take({chunk.data(), static_cast<size_t>(size)})) return;
  }
}

/// Writes no more at once than is sure to fit, so that a stop is never missed.
bool StreamRelay::send(int target, std::string_view bytes) const {
  while (!bytes.empty()) {
    pollfd wait{.fd = target, .events = POLLOUT};
    if (::poll(&wait, 1, stop_check_interval_ms) <= 0) {
      if (stop_.stop_requested()) return false;
      continue;
    }
    const ssize_t size = ::write(target, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
    if (size < 0 && errno != EINTR && errno != EAGAIN) return false;
    if (size > 0) bytes.remove_prefix(static_cast<size_t>(size));
  }
  return true;
}

}  // namespace galley::sandbox
