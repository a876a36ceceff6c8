#include "loopback.hpp"

#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <string_view>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox::executor {
namespace {

/// Calls `connect` or `bind` with a loopback address of the socket's family.
template <typename Call>
bool call_with_address(Call call, const Fd& socket, int family, std::uint16_t port) {
  const sockaddr_in four{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const sockaddr_in6 six{
      .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
  if (family == AF_INET)
    return call(socket.get(), reinterpret_cast<const sockaddr*>(&four), sizeof four) == 0;
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&six), sizeof six) == 0;
}

void turn_on(const Fd& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.get(), level, option, &on, sizeof on);
}

}  // namespace

void bring_loopback_up() {
  const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, IFNAMSIZ - 1);
  if (::ioctl(socket.get(), SIOCGIFFLAGS, &request) != 0) throw_errno("cannot find the loopback");
  if ((request.ifr_flags & IFF_UP) != 0) return;
  request.ifr_flags |= IFF_UP;
  if (::ioctl(socket.get(), SIOCSIFFLAGS, &request) != 0) throw_errno("cannot start the loopback");
}

std::vector<Fd> listen_on_loopback(std::uint16_t port) {
  std::vector<Fd> listeners;
  for (const int family : {AF_INET, AF_INET6}) {
    Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    turn_on(socket, SOL_SOCKET, SO_REUSEADDR);
    if (!call_with_address(::bind, socket, family, port) || ::listen(socket.get(), SOMAXCONN) != 0)
      break;
    listeners.push_back(std::move(socket));
  }
  return listeners;
}

Fd dial_loopback(std::uint16_t port) {
  for (const int family : {AF_INET, AF_INET6}) {
    Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    // On the loopback, only a server whose queue is full makes this wait.
    const timeval timeout{.tv_sec = 1, .tv_usec = 0};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
    if (call_with_address(::connect, socket, family, port)) return socket;
  }
  return {};
}

Fd accept_from(int listener) {
  Fd client(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
  if (client) turn_on(client, IPPROTO_TCP, TCP_NODELAY);
  return client;
}

}  // namespace galley::sandbox::executor
