#include "linux/seccomp/installation.hpp"

#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace galley::sandbox {
namespace {

/// SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, which the headers of Linux before 5.19 lack.
constexpr unsigned long wait_killable_flag = 1UL << 5U;

}  // namespace

long SeccompProgram::install_with(unsigned long flags) const {
  const sock_fprog program{.len = static_cast<unsigned short>(code_.size()),
                           .filter = const_cast<sock_filter*>(code_.data())};
  // Before Linux 5.16, a filter would otherwise turn on mitigations that slow the whole command.
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags,
                   &program);
}

bool SeccompProgram::install() const {
  return install_with(0) == 0;
}

Fd SeccompProgram::install_with_listener() const {
  const unsigned long waiting = answers_outlast_signals() ? wait_killable_flag : 0;
  return Fd(static_cast<int>(install_with(SECCOMP_FILTER_FLAG_NEW_LISTENER | waiting)));
}

bool answers_outlast_signals() {
  // The kernel checks the flags before it finds that there is no program.
  const unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | wait_killable_flag;
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, nullptr) != 0 && errno != EINVAL;
}

std::optional<Fd> CommandFilters::install() const {
  Fd listener = supervising != nullptr ? supervising->install_with_listener() : Fd();
  if (listener || (fallback != nullptr && fallback->install()) || !is_required) return listener;
  return std::nullopt;
}

}  // namespace galley::sandbox
