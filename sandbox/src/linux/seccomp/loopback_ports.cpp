#include "linux/seccomp/loopback_ports.hpp"

#include <netdb.h>

#include <algorithm>
#include <array>

#include "linux/seccomp/pending_syscall.hpp"
#include "linux/socket_table.hpp"

namespace galley::sandbox {
namespace {

/// Returns the inodes of the sockets that receive on a port of this machine.
std::vector<std::uint64_t> receivers_on(Port port, Transport transport) {
  std::vector<std::uint64_t> inodes;
  const std::string name = transport == Transport::tcp ? "/proc/net/tcp" : "/proc/net/udp";
  for (const char* version : {"", "6"}) {
    for (const ReceivingSocket& socket : receiving_sockets_in(name + version)) {
      if (socket.port == port) inodes.push_back(socket.inode);
    }
  }
  return inodes;
}

}  // namespace

Port loopback_port_of(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> service{};
  if (::getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, host.data(),
                    host.size(), service.data(), service.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
    fail_call(EAFNOSUPPORT);
  const std::string text = host.data();
  if (text != "0.0.0.0" && text != "::" && classify_address(text) != AddressClass::loopback)
    fail_call(ENETUNREACH);
  return static_cast<Port>(std::stoi(service.data()));
}

bool is_served_by_commands(Port port, Transport transport, const SharedLoopback& loopback) {
  const std::vector<std::uint64_t> receivers = receivers_on(port, transport);
  const auto is_own = [&](std::uint64_t inode) { return loopback.has_listener(inode); };
  return !receivers.empty() && std::ranges::all_of(receivers, is_own);
}

}  // namespace galley::sandbox
