#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace galley::sandbox {

struct ReceivingSocket {
  /// In hex, as the kernel lists it.
  std::string address;
  std::uint16_t port = 0;
  std::uint64_t inode = 0;
};

/// Reads a table such as `/proc/net/tcp6` or `/proc/net/udp`. Of TCP's it returns only the sockets
/// that listen.
std::vector<ReceivingSocket> receiving_sockets_in(const std::string& table_path);

}  // namespace galley::sandbox
