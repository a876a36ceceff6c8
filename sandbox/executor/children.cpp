// gVisor does not list a process's children, so the executor finds them by each process's parent.
// That is cheap in a machine, which has only the sandbox's processes.
#include <chrono>
#include <cstdlib>
#include <map>
#include <sstream>

#include "linux/limits/proc_files.hpp"

namespace galley::sandbox {
namespace {

std::map<int, std::vector<int>> children_by_parent() {
  std::map<int, std::vector<int>> children;
  for (const std::filesystem::path& folder : list_kernel_folder("/proc")) {
    const int pid = static_cast<int>(std::strtol(folder.filename().c_str(), nullptr, 10));
    const std::string stat = pid > 0 ? read_kernel_file(folder / "stat") : "";
    // The program's name comes before these, in brackets, and may hold anything.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    int parent = 0;
    if (fields >> state >> parent) children[parent].push_back(pid);
  }
  return children;
}

}  // namespace

std::vector<int> children_of(int pid, bool /*has_one_thread*/) {
  using Clock = std::chrono::steady_clock;
  // One walk of a tree of processes should read the list once.
  constexpr auto pause_between_walks = std::chrono::milliseconds(20);
  constexpr auto longest_walk = std::chrono::milliseconds(500);
  static std::map<int, std::vector<int>> children;
  static Clock::time_point listed_at;
  static Clock::time_point used_at;
  if (Clock::now() - used_at > pause_between_walks || Clock::now() - listed_at > longest_walk) {
    children = children_by_parent();
    listed_at = Clock::now();
  }
  used_at = Clock::now();
  return children[pid];
}

}  // namespace galley::sandbox
