#include "linux/seccomp/reachable_sockets.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "galley/sandbox/paths.hpp"
#include "linux/descriptors.hpp"
#include "linux/host_folders.hpp"

namespace galley::sandbox {
namespace {

Fd open_in_root(const Fd& root, const std::string& path) {
  const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(::syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
}

bool is_same_inode(const Fd& left, const Fd& right) {
  struct stat first{};
  struct stat second{};
  return ::fstat(left.get(), &first) == 0 && ::fstat(right.get(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

}  // namespace

void ReachableSockets::record_mounts(int pid, const MountPlan& plan) {
  // Below a resident launcher, /dev/shm is a mount of its own.
  std::vector<std::string> targets = {"/tmp", "/var/tmp", "/dev", "/dev/shm"};
  for (const Binding& binding : plan.bindings) {
    std::erase_if(targets, [&](const auto& covered) { return is_within(covered, binding.target); });
    std::error_code unknown;
    if (is_private(binding, context_) ||
        (binding.writable && std::filesystem::is_socket(binding.source, unknown)))
      targets.push_back(binding.target);
  }
  for (const Binding& folder : plan.private_folders) {
    targets.push_back(folder.target);
  }
  const std::lock_guard lock(mutex_);
  root_ = Fd(::open(fmt::format("/proc/{}/root", pid).c_str(), O_PATH | O_CLOEXEC));
  for (const std::string& target : targets) {
    Fd top = open_in_root(root_, target);
    if (const auto id = mount_id_of(top)) own_mounts_.emplace(*id, std::move(top));
  }
}

bool ReachableSockets::includes(const Fd& file) const {
  if (context_.policy.confiner != Confiner::bubblewrap) return is_at_own_path(location_of(file));
  const std::lock_guard lock(mutex_);
  if (is_on_own_mount(file)) return true;
  // A command that has made a mount namespace of its own has copies of the mounts.
  const Fd original = open_in_root(root_, location_of(file));
  return is_on_own_mount(original) && is_same_inode(file, original);
}

bool ReachableSockets::is_on_own_mount(const Fd& file) const {
  const auto id = mount_id_of(file);
  return id && own_mounts_.contains(*id);
}

bool ReachableSockets::is_at_own_path(const std::string& path) const {
  const bool is_in_draft = context_.is_relocated
                               ? is_within(path, context_.draft.mirror_folder())
                               : locate(context_.draft.layers(), path).has_value();
  if (is_in_draft || is_within(path, context_.policy.temp)) return true;
  if (right_at(rights_, path) != Right::write) return false;
  const std::vector<std::string>& writable = context_.policy.rules.reach.writable;
  if (std::ranges::count(writable, path) > 0) return true;
  // Other programs write these folders too.
  return !is_within_any(path, writable) && !is_within(path, "/dev");
}

}  // namespace galley::sandbox
