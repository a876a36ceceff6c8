#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "linux/seccomp/guarded_calls.hpp"
#include "linux/seccomp/loopback_ports.hpp"
#include "linux/seccomp/program.hpp"

namespace galley::sandbox {
namespace {

constexpr int retry_ms = 2;
constexpr int signal_check_ms = 20;

/// Returns the `errno`, or zero.
int start_connecting(const Fd& socket, const void* address, size_t size) {
  const int flags = ::fcntl(socket.get(), F_GETFL);
  ::fcntl(socket.get(), F_SETFL, flags | O_NONBLOCK);
  const int status =
      ::connect(socket.get(), static_cast<const sockaddr*>(address), static_cast<socklen_t>(size));
  const int failure = status == 0 ? 0 : errno;
  ::fcntl(socket.get(), F_SETFL, flags);
  return failure;
}

int option_of(const Fd& socket, int option) {
  int value = 0;
  socklen_t size = sizeof value;
  require_success(::getsockopt(socket.get(), SOL_SOCKET, option, &value, &size) == 0);
  return value;
}

/// Returns when a blocking `connect` that starts now has to give up.
std::chrono::steady_clock::time_point deadline_of(const Fd& socket) {
  timeval timeout{};
  socklen_t size = sizeof timeout;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, &size);
  constexpr std::chrono::seconds day = std::chrono::hours(24);
  const auto length = std::min(std::chrono::seconds(timeout.tv_sec), day) +
                      std::chrono::microseconds(timeout.tv_usec);
  return length.count() > 0 ? std::chrono::steady_clock::now() + length
                            : std::chrono::steady_clock::time_point::max();
}

}  // namespace

SocketCalls::SocketCalls(const LaunchContext& context, const ReachableSockets& reachable,
                         const Fd& stop)
    : context_(context),
      reachable_(reachable),
      stop_(stop),
      allows_any_ip_(context.has_namespaces() || context.policy.rules.network == Openness::open) {}

void SocketCalls::connect(const PendingSyscall& pending) const {
  const Fd socket = pending.socket(0);
  const auto size = static_cast<unsigned>(pending.integer(2));
  sockaddr_storage address{};
  if (size > sizeof address) fail_call(EINVAL);
  const std::string bytes = pending.bytes(1, size);
  std::memcpy(&address, bytes.data(), size);
  if (address.ss_family != AF_UNIX) {
    if (!allows_any_ip_ && address.ss_family != AF_UNSPEC) check_address(address);
    connect_to(pending, socket, &address, size);
    return;
  }
  const std::string name = bytes.substr(std::min(bytes.size(), offsetof(sockaddr_un, sun_path)));
  const std::string path = name.substr(0, name.find('\0'));
  if (path.empty()) {
    // An abstract name belongs to the network.
    if (!allows_any_ip_) fail_call(ECONNREFUSED);
    connect_to(pending, socket, &address, size);
    return;
  }
  const Fd target = pending.resolve(AT_FDCWD, path, true);
  if (!reachable_.includes(target)) fail_call(EACCES);
  sockaddr_un checked{.sun_family = AF_UNIX};
  path_through(target).copy(checked.sun_path, sizeof checked.sun_path - 1);
  connect_to(pending, socket, &checked, sizeof checked);
}

void SocketCalls::check_address(const sockaddr_storage& address) const {
  const Port port = loopback_port_of(address);
  if (std::ranges::count(context_.loopback.open_ports(), port) == 0 &&
      !is_served_by_commands(port, Transport::tcp, context_.loopback))
    fail_call(ECONNREFUSED);
}

/// Never blocks in the call itself, so that the command can be stopped meanwhile.
void SocketCalls::connect_to(const PendingSyscall& pending, const Fd& socket, const void* address,
                             size_t size) const {
  const bool waits = (::fcntl(socket.get(), F_GETFL) & O_NONBLOCK) == 0;
  const auto deadline = deadline_of(socket);
  int failure = start_connecting(socket, address, size);
  while (waits && std::chrono::steady_clock::now() < deadline) {
    if (failure == EAGAIN) {
      // The queue of a Unix socket is full, and nothing says when it has room.
      wait_for(pending, -1, retry_ms);
      failure = start_connecting(socket, address, size);
    } else if (failure != EINPROGRESS && failure != EALREADY) {
      break;
    } else if (wait_for(pending, socket.get(), signal_check_ms)) {
      // A second call collects the result, and leaves the socket as a blocking one would.
      failure = start_connecting(socket, address, size);
    }
  }
  // There, a signal makes the command repeat a call that has already been carried out.
  if ((failure == EISCONN || failure == EALREADY) && !answers_outlast_signals())
    failure = failure == EISCONN ? 0 : EINPROGRESS;
  if (failure != 0) fail_call(failure);
}

/// Returns whether the socket, which may be -1, has turned writable. Throws if the call should end.
bool SocketCalls::wait_for(const PendingSyscall& pending, int socket, int timeout_ms) const {
  std::array<pollfd, 2> requests = {{{stop_.get(), POLLIN}, {socket, POLLOUT}}};
  ::poll(requests.data(), requests.size(), timeout_ms);
  if (requests[0].revents != 0) fail_call(ECONNABORTED);
  if (requests[1].revents != 0) return true;
  pending.require_waiting();
  pending.require_no_signal();
  return false;
}

void SocketCalls::listen(const PendingSyscall& pending) const {
  const Fd socket = pending.socket(0);
  if (!allows_any_ip_ && option_of(socket, SO_DOMAIN) != AF_UNIX) {
    struct stat info{};
    require_success(::fstat(socket.get(), &info) == 0);
    // Binding to the loopback device keeps other machines out, whatever address the socket has.
    if (!context_.loopback.has_listener(info.st_ino))
      require_success(::setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, "lo", 3) == 0);
    context_.loopback.add_listener(info.st_ino);
  }
  require_success(::listen(socket.get(), pending.integer(1)) == 0);
}

}  // namespace galley::sandbox
