// glibc wraps these only from 2.36 on, and before that <linux/mount.h> clashes with <sys/mount.h>.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace galley::sandbox {

inline int pick_mount(int top) {
  constexpr unsigned fspick_empty_path = 8;
  return static_cast<int>(::syscall(SYS_fspick, top, "", fspick_empty_path));
}

inline long reconfigure_mount(int picked) {
  constexpr unsigned fsconfig_reconfigure = 7;
  return ::syscall(SYS_fsconfig, picked, fsconfig_reconfigure, nullptr, nullptr, 0);
}

}  // namespace galley::sandbox
