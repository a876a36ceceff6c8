#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "galley/sandbox/error.hpp"
#include "network/sockets.hpp"

namespace galley::sandbox {
namespace {

constexpr int accept_timeout_ms = 5000;

struct Address {
  sockaddr_in value{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof value;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&value); }
  bool operator==(const Address& other) const {
    return value.sin_port == other.value.sin_port &&
           value.sin_addr.s_addr == other.value.sin_addr.s_addr;
  }
};

void require(bool has_worked) {
  if (!has_worked) throw_errno("cannot connect through this machine's loopback");
}

Fd non_blocking(int socket) {
  require(socket >= 0);
  ::fcntl(socket, F_SETFL, O_NONBLOCK);
  return Fd::closing_on_exec(socket);
}

bool has_connection(const Fd& listener) {
  pollfd request{.fd = listener.get(), .events = POLLIN};
  int ready = 0;
  while ((ready = ::poll(&request, 1, accept_timeout_ms)) < 0 && errno == EINTR) {
  }
  return ready > 0;
}

}  // namespace

TcpPair TcpPair::open() {
  const Fd listener = non_blocking(::socket(AF_INET, SOCK_STREAM, 0));
  Fd client = non_blocking(::socket(AF_INET, SOCK_STREAM, 0));
  Address listening;
  Address calling;
  require(::bind(listener.get(), listening.get(), listening.size) == 0);
  require(::listen(listener.get(), SOMAXCONN) == 0);
  require(::getsockname(listener.get(), listening.get(), &listening.size) == 0);
  require(::connect(client.get(), listening.get(), listening.size) == 0 || errno == EINPROGRESS);
  require(::getsockname(client.get(), calling.get(), &calling.size) == 0);

  while (has_connection(listener)) {
    Address peer;
    Fd server = non_blocking(::accept(listener.get(), peer.get(), &peer.size));
    // Any other program could have connected meanwhile.
    if (peer == calling) return {std::move(client), std::move(server)};
  }
  throw Error("cannot connect through this machine's loopback");
}

}  // namespace galley::sandbox
