#include "linux/socket_table.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

/// Linux lists the TCP sockets that listen first, but a container's kernel may be gVisor.
#ifdef GALLEY_IN_MACHINE
constexpr bool do_listeners_come_first = false;
#else
constexpr bool do_listeners_come_first = true;
#endif

}  // namespace

std::vector<ReceivingSocket> receiving_sockets_in(const std::string& table_path) {
  const bool is_tcp = name_of(table_path).starts_with("tcp");
  std::vector<ReceivingSocket> sockets;
  std::ifstream table(table_path);
  std::string line;
  std::getline(table, line);
  while (std::getline(table, line)) {
    std::array<std::string, 10> fields;
    std::istringstream words(line);
    std::ranges::for_each(fields, [&](std::string& field) { words >> field; });
    if (is_tcp && fields[3] != "0A") {
      if (do_listeners_come_first) break;
      continue;
    }
    const size_t colon = fields[1].find(':');
    const auto port =
        static_cast<std::uint16_t>(std::stoul(fields[1].substr(colon + 1), nullptr, 16));
    sockets.push_back({fields[1].substr(0, colon), port, std::stoull(fields[9])});
  }
  return sockets;
}

}  // namespace galley::sandbox
