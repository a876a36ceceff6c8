#include "command_isolation.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox::executor {
namespace {

/// Root keeps the right to edit other users' files in the draft.
constexpr std::uint32_t capabilities_of_root =
    CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_FOWNER) | CAP_TO_MASK(CAP_CHOWN);

void mount_new(const char* type, const char* target, unsigned long flags, const char* options) {
  if (::mount(type, target, type, flags | MS_NOSUID, options) != 0)
    throw_errno("cannot mount {}", target);
}

void mount_cover(const Binding& cover) {
  if (!mount_without_links(cover)) throw_errno("cannot cover {}", cover.target);
}

void write_process_setting(const char* path, const std::string& text) {
  const Fd file(::open(path, O_WRONLY | O_CLOEXEC));
  if (!file || ::write(file.get(), text.data(), text.size()) < 0)
    throw_errno("cannot write {}", path);
}

}  // namespace

CommandIsolation::CommandIsolation(const launcher::Setup& setup)
    : user_(setup.user), group_(setup.group) {
  // The working folder keeps the covers' sources within reach once they are hidden.
  if (::chdir(launcher::cover_sources_folder) != 0)
    throw_errno("cannot enter {}", launcher::cover_sources_folder);
  mount_new("tmpfs", "/dev/shm", MS_NODEV, "mode=0755");
  mount_new("devpts", "/dev/pts", MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620");
  mount_own_processes();
}

void CommandIsolation::mount_own_processes() const {
  // Root could otherwise change the kernel's settings, which needs no capability.
  mount_new("proc", "/proc", MS_NODEV | MS_NOEXEC | (is_root() ? MS_RDONLY : 0), nullptr);
  // So could a user whom an outer namespace maps to root.
  for (const char* path : {"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"}) {
    if (::access(path, W_OK) == 0) mount_cover({.source = path, .target = path});
  }
}

void CommandIsolation::finish(const std::vector<Binding>& covers) const {
  for (const Binding& cover : covers) {
    mount_cover(cover);
  }
  if (::chdir("/") != 0) throw_errno("cannot enter /");
  if (!is_root()) leave_owning_namespace();
  drop_capabilities();
}

/// The launcher is root in the user namespace that owns the mounts. The command gets one below
/// that, in which it has the user's own ids.
void CommandIsolation::leave_owning_namespace() const {
  if (::unshare(CLONE_NEWUSER) != 0) throw_errno("cannot make the command's user namespace");
  write_process_setting("/proc/self/uid_map", fmt::format("{} 0 1\n", user_));
  write_process_setting("/proc/self/gid_map", fmt::format("{} 0 1\n", group_));
}

void CommandIsolation::drop_capabilities() const {
  const std::uint64_t kept = is_root() ? capabilities_of_root : 0;
  for (unsigned capability = 0; capability < 64; ++capability) {
    if (((kept >> capability) & 1U) != 0 || ::prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0)
      continue;
    // The kernel knows no capability from this number on.
    if (errno == EINVAL) break;
    throw_errno("cannot drop the command's capabilities");
  }
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  const auto lower = static_cast<std::uint32_t>(kept);
  std::array<__user_cap_data_struct, 2> sets = {{{lower, lower, lower}, {}}};
  if (::syscall(SYS_capset, &header, sets.data()) != 0)
    throw_errno("cannot drop the command's capabilities");
}

}  // namespace galley::sandbox::executor
