#include "linux/call_filter.hpp"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

#if defined(__x86_64__)
constexpr unsigned own_architecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr unsigned own_architecture = AUDIT_ARCH_AARCH64;
#else
constexpr unsigned own_architecture = 0;
#endif

/// A later call may be one more way to change a file, as `setxattrat` and `file_setattr` are.
/// Programs do without those on older kernels too.
constexpr unsigned last_known_call = 462;
constexpr unsigned to_warden = SECCOMP_RET_USER_NOTIF;

constexpr unsigned failing(unsigned code) {
  return SECCOMP_RET_ERRNO | code;
}

constexpr sock_filter load(size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<unsigned>(offset)};
}

constexpr sock_filter skip_unless(unsigned test, unsigned value, std::uint8_t count) {
  return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), 0, count, value};
}

constexpr sock_filter skip_if_equal(unsigned value, std::uint8_t count) {
  return {BPF_JMP | BPF_JEQ | BPF_K, count, 0, value};
}

constexpr sock_filter finish_with(unsigned action) {
  return {BPF_RET | BPF_K, 0, 0, action};
}

constexpr sock_filter load_call = load(offsetof(seccomp_data, nr));

}  // namespace

CallFilter::CallFilter(bool has_own_mounts)
    : program_{load(offsetof(seccomp_data, arch)),
               skip_if_equal(own_architecture, 1),
               finish_with(failing(ENOSYS)),
               load_call,
               skip_unless(BPF_JGT, last_known_call, 1),
               finish_with(failing(ENOSYS))} {
  if (own_architecture == 0) throw Error("there is no system-call filter for this processor");
  // It makes calls that no filter sees.
  answer(SYS_io_uring_setup, failing(ENOSYS));
  guard_network();
  if (!has_own_mounts) {
    guard_metadata();
    answer(SYS_kill, to_warden);
    answer(SYS_pidfd_send_signal, failing(ENOSYS));
  }
  program_.push_back(finish_with(SECCOMP_RET_ALLOW));
}

void CallFilter::guard_network() {
  for (const int call : {SYS_socket, SYS_socketpair, SYS_connect, SYS_listen}) {
    answer(call, to_warden);
  }
  // With this flag, sending connects.
  refuse_if(SYS_sendto, 3, BPF_JSET, MSG_FASTOPEN);
  refuse_if(SYS_sendmsg, 2, BPF_JSET, MSG_FASTOPEN);
  refuse_if(SYS_sendmmsg, 3, BPF_JSET, MSG_FASTOPEN);
}

void CallFilter::guard_metadata() {
  for (const int call :
       {SYS_fchmod, SYS_fchmodat, fchmodat2_number, SYS_fchown, SYS_fchownat, SYS_utimensat}) {
    answer(call, to_warden);
  }
#ifdef __x86_64__
  for (const int call : {SYS_chmod, SYS_chown, SYS_lchown}) {
    answer(call, to_warden);
  }
  for (const int call : {SYS_utime, SYS_utimes, SYS_futimesat}) {
    answer(call, failing(ENOSYS));
  }
#endif
  for (const int call : {SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr,
                         SYS_lremovexattr, SYS_fremovexattr}) {
    answer(call, failing(EOPNOTSUPP));
  }
  // FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR and FS_IOC_ENABLE_VERITY need only a file open for reading.
  for (const unsigned request : {0x40086602U, 0x401c5820U, 0x40806685U}) {
    refuse_if(SYS_ioctl, 1, BPF_JEQ, request);
  }
}

void CallFilter::answer(int call, unsigned action) {
  program_.insert(program_.end(),
                  {skip_unless(BPF_JEQ, static_cast<unsigned>(call), 1), finish_with(action)});
}

/// Tests the argument's lower half, which is all that the kernel reads of these.
void CallFilter::refuse_if(int call, unsigned argument, unsigned test, unsigned value) {
  program_.insert(program_.end(),
                  {skip_unless(BPF_JEQ, static_cast<unsigned>(call), 4),
                   load(offsetof(seccomp_data, args) + argument * sizeof(std::uint64_t)),
                   skip_unless(test, value, 1), finish_with(failing(EOPNOTSUPP)), load_call});
}

Fd CallFilter::install() const {
  const sock_fprog filter{.len = static_cast<unsigned short>(program_.size()),
                          .filter = const_cast<sock_filter*>(program_.data())};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return {};
  // A call that the warden has carried out must not be made again after a signal.
  constexpr auto flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  return Fd(static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter)));
}

}  // namespace galley::sandbox
