// UDP on a shared loopback. Java needs a socket to list the network interfaces, and Gradle's
// processes ask each other for locks with datagrams.
#include <netinet/in.h>
#include <sys/stat.h>

#include <cstring>

#include "linux/seccomp/guarded_calls.hpp"
#include "linux/seccomp/loopback_ports.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t largest_datagram = 65535;

Fd loopback_datagram_socket(int family, int flags) {
  Fd socket(::socket(family, SOCK_DGRAM | SOCK_CLOEXEC | flags, 0));
  require_success(socket && ::setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, "lo", 3) == 0);
  return socket;
}

}  // namespace

int open_datagram_socket(const PendingSyscall& pending, SharedLoopback& loopback) {
  const int type = pending.integer(1);
  if (pending.integer(2) != 0 && pending.integer(2) != IPPROTO_UDP) fail_call(EPROTONOSUPPORT);
  const Fd socket = loopback_datagram_socket(pending.integer(0), type & SOCK_NONBLOCK);
  // This takes effect although the socket is not connected, and nothing can undo it.
  require_success(::shutdown(socket.get(), SHUT_WR) == 0 || errno == ENOTCONN);
  struct stat info{};
  require_success(::fstat(socket.get(), &info) == 0);
  loopback.add_listener(info.st_ino);
  return pending.give(socket, (type & SOCK_CLOEXEC) != 0);
}

std::optional<std::int64_t> send_datagram(const PendingSyscall& pending,
                                          const SharedLoopback& loopback) {
  int protocol = 0;
  socklen_t protocol_size = sizeof protocol;
  ::getsockopt(pending.socket(0).get(), SOL_SOCKET, SO_PROTOCOL, &protocol, &protocol_size);
  if (protocol != IPPROTO_UDP) return std::nullopt;

  const auto size = static_cast<unsigned>(pending.integer(5));
  sockaddr_storage address{};
  if (size > sizeof address) fail_call(EINVAL);
  if (pending.argument(2) > largest_datagram) fail_call(EMSGSIZE);
  std::memcpy(&address, pending.bytes(4, size).data(), size);
  if (!is_served_by_commands(loopback_port_of(address), Transport::udp, loopback))
    fail_call(ECONNREFUSED);
  const std::string data = pending.bytes(1, pending.argument(2));
  const ssize_t sent =
      ::sendto(loopback_datagram_socket(address.ss_family, SOCK_NONBLOCK).get(), data.data(),
               data.size(), 0, reinterpret_cast<const sockaddr*>(&address), size);
  require_success(sent >= 0);
  return sent;
}

}  // namespace galley::sandbox
