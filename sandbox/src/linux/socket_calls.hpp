#pragma once

#include <sys/socket.h>

#include "launch.hpp"
#include "linux/caller.hpp"

namespace galley::sandbox {

/// Keeps a command to the proxy, the ports that the user has opened, and what the sandbox itself
/// listens on.
class SocketCalls {
 public:
  /// A wait for a connection ends when `stop` turns readable.
  SocketCalls(const Setting& setting, const Fd& stop);

  /// Whether the network is open, or a namespace of the sandbox's own.
  bool is_ip_free() const { return is_ip_free_; }

  void connect(const Caller& caller) const;
  void listen(const Caller& caller) const;

 private:
  Fd open_unix_socket(const Caller& caller, const std::string& path) const;
  void check_address(const sockaddr_storage& address) const;
  void connect_to(const Fd& socket, const void* address, size_t size) const;

  const Setting& setting_;
  const Fd& stop_;
  bool is_ip_free_;
};

}  // namespace galley::sandbox
