#include "limits/cgroup.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <iterator>
#include <set>
#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

std::string new_cgroup_in(const std::string& parent) {
  static std::atomic<std::uint64_t> count = 0;
  return parent.empty() ? "" : fmt::format("{}/commands-{}", parent, ++count);
}

std::string cgroup_maximum(std::uint64_t amount) {
  return amount == 0 ? "max" : std::to_string(amount);
}

}  // namespace

bool write_cgroup_file(const std::string& folder, std::string_view name, std::string_view value) {
  const Fd file(::open(join(folder, name).c_str(), O_WRONLY | O_CLOEXEC));
  return file && ::write(file.get(), value.data(), value.size()) >= 0;
}

Cgroup::Cgroup(const std::string& parent) : folder_(new_cgroup_in(parent)) {}

Cgroup::~Cgroup() {
  if (!folder_.empty()) ::rmdir(folder_.c_str());
}

void Cgroup::set_ceilings(const Limits& limits) {
  if (folder_.empty()) return;
  // The kernel would kill the largest process, which may be a bystander. So the watchdog is first.
  const std::pair ceilings(cgroup_maximum(limits.memory_bytes + (limits.memory_bytes / 8)),
                           cgroup_maximum(limits.processes * process_ceiling_factor));
  if (std::exchange(ceilings_, ceilings) == ceilings) return;
  ::mkdir(folder_.c_str(), 0755);
  write_cgroup_file(folder_, "cgroup.subtree_control", "+memory");
  write_cgroup_file(folder_, "memory.max", ceilings.first);
  write_cgroup_file(folder_, "pids.max", ceilings.second);
}

void Cgroup::adopt(const std::vector<probes::Process>& processes) {
  if (folder_.empty() || has_adopted_all_ || processes.empty()) return;
  if (::mkdir(folder_.c_str(), 0755) == 0) write_cgroup_file(folder_, "memory.oom.group", "1");
  std::ifstream listed(join(folder_, "cgroup.procs"));
  const std::set<int> members(std::istream_iterator<int>(listed), {});
  has_adopted_all_ = true;
  for (const probes::Process& process : processes) {
    // A zombie is never listed, and has no memory.
    if (members.contains(process.pid) || process.private_bytes == 0) continue;
    if (write_cgroup_file(folder_, "cgroup.procs", std::to_string(process.pid)))
      has_adopted_all_ = false;
  }
}

bool Cgroup::has_run_out_of_memory() const {
  if (folder_.empty()) return false;
  std::ifstream events(join(folder_, "memory.events"));
  std::string name;
  for (std::uint64_t count = 0; events >> name >> count;) {
    if (name == "oom_kill") return count > 0;
  }
  return false;
}

}  // namespace galley::sandbox
