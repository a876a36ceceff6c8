#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <set>
#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "limits/cgroup.hpp"
#include "linux/limits/proc_files.hpp"

namespace galley::sandbox::probes {
namespace {

constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
constexpr std::string_view cgroup_mount = "/sys/fs/cgroup";

/// Returns this process's cgroup for a controller of version 1, or for "" that of version 2.
std::optional<std::string> own_cgroup(std::string_view controller) {
  static const std::string listed = read_kernel_file("/proc/self/cgroup");
  const std::string label = fmt::format(":{}:/", controller);
  const size_t found = listed.find(label);
  if (found == std::string::npos) return std::nullopt;
  const size_t start = found + label.size();
  return listed.substr(start, listed.find('\n', start) - start);
}

std::uint64_t number_in(const std::string& path) {
  return number_after(read_kernel_file(path), "").value_or(unlimited);
}

/// The lowest limit in a `file` of this process's cgroup and of those above it.
std::uint64_t lowest_cgroup_limit(std::string_view controller, std::string_view file) {
  const std::optional<std::string> cgroup = own_cgroup(controller);
  if (!cgroup) return unlimited;
  std::uint64_t lowest = unlimited;
  for (std::filesystem::path path = *cgroup;; path = path.parent_path()) {
    lowest =
        std::min(lowest, number_in(std::filesystem::path(cgroup_mount) / controller / path / file));
    if (path.empty()) return lowest;
  }
}

/// Root owns every cgroup, so for root only systemd's mark shows that one is delegated.
bool is_delegated(const std::string& folder) {
  struct stat info{};
  if (::stat(join(folder, "cgroup.subtree_control").c_str(), &info) != 0 ||
      info.st_uid != ::geteuid())
    return false;
  const auto has_mark = [&](const char* name) {
    char value = 0;
    return ::getxattr(folder.c_str(), name, &value, 1) == 1 && value == '1';
  };
  const std::string controllers = read_kernel_file(join(folder, "cgroup.controllers"));
  return (::geteuid() != 0 || has_mark("user.delegate") || has_mark("trusted.delegate")) &&
         controllers.find("memory") != std::string::npos &&
         controllers.find("pids") != std::string::npos;
}

/// Returns a cgroup's processes if they are only this one and those that it has started.
std::vector<int> members_if_all_ours(const std::string& folder) {
  std::set<int> ours = {::getpid()};
  visit_processes(::getpid(), [&](const Process& process, size_t /*waiting*/) {
    ours.insert(process.pid);
    return true;
  });
  std::vector<int> members;
  std::istringstream listed(read_kernel_file(join(folder, "cgroup.procs")));
  for (int pid = 0; listed >> pid;) {
    if (!ours.contains(pid)) return {};
    members.push_back(pid);
  }
  return members;
}

/// A cgroup can limit its children only once it has no processes of its own.
std::string claim_cgroup() {
  const std::optional<std::string> cgroup = own_cgroup("");
  if (!cgroup) return "";
  std::string folder = join(cgroup_mount, *cgroup);
  if (!is_delegated(folder)) return "";
  const std::vector<int> members = members_if_all_ours(folder);
  if (members.empty()) return "";
  const std::string leaf = join(folder, "galley");
  ::mkdir(leaf.c_str(), 0755);
  for (const int pid : members) {
    write_cgroup_file(leaf, "cgroup.procs", std::to_string(pid));
  }
  if (!write_cgroup_file(folder, "cgroup.subtree_control", "+memory +pids")) return "";
  // With it, any number of commands' processes leave the watchdog its share of the processors.
  write_cgroup_file(folder, "cgroup.subtree_control", "+cpu");
  return folder;
}

}  // namespace

MachineMemory machine_memory() {
  const std::string text = read_kernel_file("/proc/meminfo");
  const auto bytes = [&](const char* label) {
    return number_after(text, label).value_or(0) * 1024;
  };
  MachineMemory memory{.total = bytes("MemTotal:"), .shared = bytes("Shmem:")};
  if (memory.total > 0) memory.available = bytes("MemAvailable:") + bytes("SwapFree:");
  return memory;
}

std::uint64_t out_of_memory_kills() {
  return number_after(read_kernel_file("/proc/vmstat"), "oom_kill ").value_or(0);
}

void volunteer_for_out_of_memory_kill() {
  const Fd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) std::ignore = ::write(score.get(), "1000", 4);
}

std::uint64_t runnable_threads() {
  std::string average;
  std::uint64_t runnable = 0;
  std::istringstream(read_kernel_file("/proc/loadavg")) >> average >> average >> average >>
      runnable;
  return runnable;
}

std::uint64_t memory_capacity() {
  const std::uint64_t total = machine_memory().total;
  return std::min({total > 0 ? total : unlimited, lowest_cgroup_limit("", "memory.max"),
                   lowest_cgroup_limit("memory", "memory.limit_in_bytes")});
}

std::uint64_t process_capacity() {
  rlimit of_user{.rlim_cur = RLIM_INFINITY};
  ::getrlimit(RLIMIT_NPROC, &of_user);
  return std::min({static_cast<std::uint64_t>(of_user.rlim_cur),
                   number_in("/proc/sys/kernel/pid_max"), number_in("/proc/sys/kernel/threads-max"),
                   lowest_cgroup_limit("", "pids.max"), lowest_cgroup_limit("pids", "pids.max")});
}

const std::string& delegated_cgroup() {
  static const std::string folder = claim_cgroup();
  return folder;
}

}  // namespace galley::sandbox::probes
