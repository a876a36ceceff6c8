#pragma once

#include <sys/socket.h>

#include "confinement/rights.hpp"
#include "linux/seccomp/pending_syscall.hpp"
#include "linux/seccomp/reachable_sockets.hpp"

namespace galley::sandbox {

/// Checks and carries out a command's `connect` and `listen`. It allows only the proxy, the user's
/// local ports and the sandbox's own servers. The supervisor's threads may call it at once.
class SocketCalls {
 public:
  /// A wait for a connection ends when `stop` turns readable.
  SocketCalls(const LaunchContext& context, const ReachableSockets& reachable, const Fd& stop);

  /// Whether the network is open, or a namespace of the sandbox's own.
  bool allows_any_ip() const { return allows_any_ip_; }

  void connect(const PendingSyscall& pending) const;
  void listen(const PendingSyscall& pending) const;

 private:
  void check_address(const sockaddr_storage& address) const;
  void connect_to(const PendingSyscall& pending, const Fd& socket, const void* address,
                  size_t size) const;
  bool wait_for(const PendingSyscall& pending, int socket, int timeout_ms) const;

  const LaunchContext& context_;
  const ReachableSockets& reachable_;
  const Fd& stop_;
  bool allows_any_ip_;
};

/// Gives a command a UDP socket that only receives, and only from this machine. Returns its number.
int open_datagram_socket(const PendingSyscall& pending, SharedLoopback& loopback);
/// Sends a command's datagram if it is for another command. Returns nothing for a socket that is
/// not UDP. The kernel may run that call, since the command has no UDP socket that can send.
std::optional<std::int64_t> send_datagram(const PendingSyscall& pending,
                                          const SharedLoopback& loopback);

/// Carries out a command's `chmod`, `chown` or `utimensat` if it may write the file. Landlock does
/// not restrict these calls.
void change_metadata(const PendingSyscall& pending, const Rights& rights);

}  // namespace galley::sandbox
