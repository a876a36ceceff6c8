#include "linux/binding.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {
namespace {

// glibc wraps these calls only from 2.36 on, and older headers for them clash.
constexpr long mount_setattr_number = 442;
constexpr unsigned clone_tree_flag = 1;
constexpr unsigned recursive_flag = 0x8000;
constexpr unsigned move_between_descriptors = 0x4U | 0x40U;
constexpr std::uint64_t read_only_attribute = 1;
constexpr std::uint64_t nosuid_and_nodev_attributes = 2U | 4U;

struct MountAttributes {
  std::uint64_t set = 0;
  std::uint64_t clear = 0;
  std::uint64_t propagation = 0;
  std::uint64_t user_namespace = 0;
};

Fd open_without_links(const std::string& path) {
  const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
}

bool hide_without_links(const std::string& folder) {
  const Fd target = open_without_links(folder);
  std::array<char, 32> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/self/fd/{}", target.get());
  constexpr unsigned long flags = MS_RDONLY | MS_NOSUID | MS_NODEV;
  return target && ::mount("hidden", path.data(), "tmpfs", flags, "mode=0") == 0;
}

}  // namespace

bool mount_without_links(const Binding& binding) {
  if (binding.source.empty()) return hide_without_links(binding.target);
  const Fd source = open_without_links(binding.source);
  const Fd target = open_without_links(binding.target);
  if (!source || !target) return false;
  const unsigned whole_tree = AT_EMPTY_PATH | recursive_flag;
  const Fd tree(static_cast<int>(
      ::syscall(SYS_open_tree, source.get(), "", whole_tree | clone_tree_flag | O_CLOEXEC)));
  MountAttributes attributes{.set = nosuid_and_nodev_attributes};
  if (!binding.writable) attributes.set |= read_only_attribute;
  return tree &&
         ::syscall(mount_setattr_number, tree.get(), "", whole_tree, &attributes,
                   sizeof attributes) == 0 &&
         ::syscall(SYS_move_mount, tree.get(), "", target.get(), "", move_between_descriptors) == 0;
}

bool can_mount_without_links() {
  return ::syscall(mount_setattr_number, -1, "", 0, nullptr, 0) == 0 || errno != ENOSYS;
}

}  // namespace galley::sandbox
