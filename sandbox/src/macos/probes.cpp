#include "limits/probes.hpp"

#include <libproc.h>
#include <sys/resource.h>
#include <sys/sysctl.h>

#include <algorithm>
#include <cstdlib>

namespace galley::sandbox::probes {
namespace {

rusage_info_v2 usage_of_process(int pid) {
  rusage_info_v2 usage{};
  ::proc_pid_rusage(pid, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&usage));
  return usage;
}

}  // namespace

std::uint64_t memory_capacity() {
  std::uint64_t bytes = 0;
  size_t size = sizeof bytes;
  return ::sysctlbyname("hw.memsize", &bytes, &size, nullptr, 0) == 0 ? bytes : UINT64_MAX;
}

/// The system's limit counts no threads, of which a process has several.
std::uint64_t process_capacity() {
  rlimit of_user{.rlim_cur = RLIM_INFINITY};
  ::getrlimit(RLIMIT_NPROC, &of_user);
  return std::min<std::uint64_t>(of_user.rlim_cur, UINT32_MAX) / 2 * 3;
}

/// macOS adds swap as it needs it, so no figure says when it runs out.
MachineMemory machine_memory() {
  return {.total = memory_capacity()};
}

/// Only the average of the last minute is at hand.
std::uint64_t out_of_memory_kills() {
  return 0;
}

void volunteer_for_out_of_memory_kill() {}

std::uint64_t runnable_threads() {
  double average = 0;
  ::getloadavg(&average, 1);
  return static_cast<std::uint64_t>(average);
}

/// A command is the process group of its first process.
void visit_processes(int root, const ProcessVisitor& visit) {
  const auto group = static_cast<std::uint32_t>(root);
  const int needed = ::proc_listpids(PROC_PGRP_ONLY, group, nullptr, 0);
  std::vector<int> pids(static_cast<size_t>(std::max(needed, 0)) / sizeof(int));
  const int size = ::proc_listpids(PROC_PGRP_ONLY, group, pids.data(),
                                   static_cast<int>(pids.size() * sizeof(int)));
  pids.resize(static_cast<size_t>(std::max(size, 0)) / sizeof(int));
  size_t waiting = pids.size();
  for (const int pid : pids) {
    --waiting;
    proc_taskinfo task{};
    ::proc_pidinfo(pid, PROC_PIDTASKINFO, 0, &task, sizeof task);
    const Process process{.pid = pid,
                          .threads = static_cast<std::uint64_t>(std::max(task.pti_threadnum, 1)),
                          .private_bytes = usage_of_process(pid).ri_phys_footprint,
                          .context_switches = static_cast<std::uint32_t>(task.pti_csw),
                          .is_runnable = task.pti_numrunning > 0};
    if (pid > 0 && !visit(process, waiting)) return;
  }
}

/// A footprint already counts each page for one process only.
Process with_proportional_memory(Process process) {
  return process;
}

/// macOS has no tmpfs that a command could write.
std::uint64_t files_in_memory(const std::vector<Process>& /*processes*/, Time /*started*/) {
  return 0;
}

/// Open files are not looked at, so a deleted one does not count, and no space is released.
std::vector<OpenFile> open_files(const std::vector<Process>& /*processes*/) {
  return {};
}

void release_unwritten_space(const Fd& /*file*/) {}

std::uint64_t bytes_written(const std::vector<Process>& processes) {
  std::uint64_t written = 0;
  for (const Process& process : processes) {
    written += usage_of_process(process.pid).ri_diskio_byteswritten;
  }
  return written;
}

const std::string& delegated_cgroup() {
  static const std::string none;
  return none;
}

}  // namespace galley::sandbox::probes
