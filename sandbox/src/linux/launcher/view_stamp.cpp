#include "linux/launcher/view_stamp.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>
#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "linux/limits/proc_files.hpp"

namespace galley::sandbox {

ViewStamp::Identity ViewStamp::Identity::at(int folder, const std::string& path) {
  struct statx info{};
  if (::statx(folder, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_MNT_ID, &info) !=
      0)
    return {};
  return {info.stx_mnt_id, info.stx_ino, info.stx_mode, info.stx_uid, info.stx_gid};
}

ViewStamp::ViewStamp(const MountPlan& plan)
    : mount_table_(::open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC)) {
  on_host_[plan.temp] = {};
  for (const auto* bindings : {&plan.bindings, &plan.private_folders, &plan.home_mounts}) {
    for (const Binding& binding : *bindings) {
      on_host_[binding.source] = on_host_[binding.target] = {};
    }
  }
  for (auto& [path, identity] : on_host_) {
    identity = Identity::at(AT_FDCWD, path);
  }
}

void ViewStamp::record_view(int pid, const MountPlan& plan) {
  root_ = Fd(::open(fmt::format("/proc/{}/root", pid).c_str(), O_PATH | O_CLOEXEC));
  const auto record = [&](const std::string& target) {
    const std::string path(relative_to(target, "/"));
    in_view_[path] = Identity::at(root_.get(), path);
  };
  std::ranges::for_each(plan.bindings, record, &Binding::target);
  std::ranges::for_each(plan.private_folders, record, &Binding::target);
  // Only a link in the temp folder lies on a mount that a command of another launcher can move.
  for (const std::string& link : std::views::keys(plan.links)) {
    if (!replaced_folder_of(link).empty()) record(link);
  }
}

void ViewStamp::record_mapped_files(int pid) {
  std::istringstream lines(read_kernel_file(fmt::format("/proc/{}/maps", pid)));
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find('/');
    if (start == std::string::npos) continue;
    const std::string path = line.substr(start);
    if (!on_host_.contains(path)) on_host_[path] = Identity::at(AT_FDCWD, path);
  }
}

bool ViewStamp::is_current() const {
  pollfd change{.fd = mount_table_.get(), .events = POLLPRI};
  if (!mount_table_ || !root_ || ::poll(&change, 1, 0) != 0) return false;
  const auto is_same_below = [](int folder) {
    return [folder](const auto& each) { return Identity::at(folder, each.first) == each.second; };
  };
  return std::ranges::all_of(on_host_, is_same_below(AT_FDCWD)) &&
         std::ranges::all_of(in_view_, is_same_below(root_.get()));
}

}  // namespace galley::sandbox
