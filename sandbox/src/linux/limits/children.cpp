#include <fmt/core.h>

#include <sstream>

#include "linux/limits/proc_files.hpp"

namespace galley::sandbox {

std::vector<int> children_of(int pid, bool has_one_thread) {
  const std::filesystem::path tasks = fmt::format("/proc/{}/task", pid);
  std::vector<int> children;
  for (const std::filesystem::path& thread :
       has_one_thread ? std::vector{tasks / std::to_string(pid)} : list_kernel_folder(tasks)) {
    std::istringstream listed(read_kernel_file(thread / "children"));
    for (int child = 0; listed >> child;) {
      children.push_back(child);
    }
  }
  return children;
}

}  // namespace galley::sandbox
