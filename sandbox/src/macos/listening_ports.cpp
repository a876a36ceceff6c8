#include "galley/sandbox/listening_ports.hpp"

#include <arpa/inet.h>
#include <libproc.h>

#include <algorithm>
#include <vector>

#include "limits/probes.hpp"

namespace galley::sandbox {
namespace {

std::vector<proc_fdinfo> descriptors_of(int pid) {
  const int needed = ::proc_pidinfo(pid, PROC_PIDLISTFDS, 0, nullptr, 0);
  std::vector<proc_fdinfo> list(static_cast<size_t>(std::max(needed, 0)) / sizeof(proc_fdinfo));
  const int size = ::proc_pidinfo(pid, PROC_PIDLISTFDS, 0, list.data(),
                                  static_cast<int>(list.size() * sizeof(proc_fdinfo)));
  list.resize(static_cast<size_t>(std::max(size, 0)) / sizeof(proc_fdinfo));
  return list;
}

void add_ports_of_process(int pid, std::set<Port>& ports) {
  for (const proc_fdinfo& descriptor : descriptors_of(pid)) {
    if (descriptor.proc_fdtype != PROX_FDTYPE_SOCKET) continue;
    socket_fdinfo info{};
    ::proc_pidfdinfo(pid, descriptor.proc_fd, PROC_PIDFDSOCKETINFO, &info, sizeof info);
    if (info.psi.soi_kind != SOCKINFO_TCP) continue;
    const tcp_sockinfo& tcp = info.psi.soi_proto.pri_tcp;
    if (tcp.tcpsi_state == TSI_S_LISTEN)
      ports.insert(ntohs(static_cast<Port>(tcp.tcpsi_ini.insi_lport)));
  }
}

}  // namespace

std::set<Port> listening_ports_of(int pid) {
  std::set<Port> ports;
  probes::visit_processes(pid, [&](const probes::Process& process, size_t /*waiting*/) {
    add_ports_of_process(process.pid, ports);
    return true;
  });
  return ports;
}

}  // namespace galley::sandbox
