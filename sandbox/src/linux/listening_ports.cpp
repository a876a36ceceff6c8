#include "galley/sandbox/listening_ports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "linux/limits/proc_files.hpp"
#include "linux/socket_table.hpp"

namespace galley::sandbox {
namespace {

/// The sockets that a tree of processes holds.
struct HeldSockets {
  /// Each is spelt as its link in `/proc` is, such as `socket:[123]`.
  std::set<std::string> names;
  /// One holder in each network namespace, since the kernel has a table of sockets for each.
  std::map<std::string, int> holder_by_namespace;
};

void add_sockets_below(int pid, HeldSockets& held) {
  const std::filesystem::path process = fmt::format("/proc/{}", pid);
  std::error_code gone;
  bool holds_any = false;
  for (const std::filesystem::path& link : list_kernel_folder(process / "fd")) {
    std::string target = std::filesystem::read_symlink(link, gone);
    if (!target.starts_with("socket:")) continue;
    held.names.insert(std::move(target));
    holds_any = true;
  }
  if (holds_any)
    held.holder_by_namespace.emplace(std::filesystem::read_symlink(process / "ns/net", gone), pid);
  for (const int child : children_of(pid)) {
    add_sockets_below(child, held);
  }
}

/// Whether an address, as a little-endian kernel lists it, is a wildcard, `127.0.0.1` or `::1`.
bool serves_localhost(std::string_view hex) {
  return hex.find_first_not_of('0') == std::string_view::npos || hex.ends_with("0100007F") ||
         hex == "00000000000000000000000001000000";
}

void add_ports_in(const std::string& table_path, const HeldSockets& held, std::set<Port>& ports) {
  for (const auto& [address, port, inode] : receiving_sockets_in(table_path)) {
    if (held.names.contains(fmt::format("socket:[{}]", inode)) && serves_localhost(address))
      ports.insert(port);
  }
}

}  // namespace

std::set<Port> listening_ports_of(int pid) {
  HeldSockets held;
  add_sockets_below(pid, held);
  std::set<Port> ports;
  for (const auto& [name, holder] : held.holder_by_namespace) {
    add_ports_in(fmt::format("/proc/{}/net/tcp", holder), held, ports);
    add_ports_in(fmt::format("/proc/{}/net/tcp6", holder), held, ports);
  }
  return ports;
}

}  // namespace galley::sandbox
