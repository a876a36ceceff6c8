#include <fmt/core.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <deque>

#include "limits/probes.hpp"
#include "linux/limits/proc_files.hpp"

namespace galley::sandbox::probes {
namespace {

Process read_process(int pid, int parent) {
  const std::string status = read_kernel_file(fmt::format("/proc/{}/status", pid));
  const auto field = [&](const char* label) { return number_after(status, label).value_or(0); };
  // gVisor tells only the sum.
  const std::uint64_t anonymous = number_after(status, "RssAnon:").value_or(field("VmRSS:"));
  return {
      .pid = pid,
      .parent = parent,
      .threads = std::max<std::uint64_t>(field("Threads:"), 1),
      .private_bytes = (anonymous + field("VmSwap:")) * 1024,
      .shared_bytes = field("RssShmem:") * 1024,
      .context_switches = field("voluntary_ctxt_switches:") + field("nonvoluntary_ctxt_switches:"),
      .is_runnable = status.find("\nState:\tR") != std::string::npos};
}

}  // namespace

/// `root` is Galley's own process 1 or its reaper, so it is left out. Every orphan stays below it.
void visit_processes(int root, const ProcessVisitor& visit) {
  std::deque<Process> waiting;
  const auto add_children = [&](int pid, bool has_one_thread) {
    for (const int child : children_of(pid, has_one_thread)) {
      waiting.push_back({.pid = child, .parent = pid});
    }
  };
  for (add_children(root, false); !waiting.empty();) {
    const Process process = read_process(waiting.front().pid, waiting.front().parent);
    waiting.pop_front();
    add_children(process.pid, process.threads == 1);
    if (!visit(process, waiting.size())) return;
  }
}

Process with_proportional_memory(Process process) {
  // After `vfork`, a child shows all of its parent's memory as its own.
  if (::syscall(SYS_kcmp, process.pid, process.parent, KCMP_VM, 0, 0) == 0) return {};
  const std::string sums = read_kernel_file(fmt::format("/proc/{}/smaps_rollup", process.pid));
  const std::optional<std::uint64_t> anonymous = number_after(sums, "Pss_Anon:");
  if (!anonymous) return read_process(process.pid, process.parent);
  process.private_bytes = (*anonymous + number_after(sums, "SwapPss:").value_or(0)) * 1024;
  process.shared_bytes = number_after(sums, "Pss_Shmem:").value_or(0) * 1024;
  return process;
}

std::uint64_t bytes_written(const std::vector<Process>& processes) {
  std::uint64_t written = 0;
  for (const Process& process : processes) {
    const std::string counts = read_kernel_file(fmt::format("/proc/{}/io", process.pid));
    written += number_after(counts, "write_bytes:").value_or(0);
  }
  return written;
}

}  // namespace galley::sandbox::probes
