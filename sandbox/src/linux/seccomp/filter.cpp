#include "linux/seccomp/filter.hpp"

#include <linux/audit.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>

#include "galley/sandbox/error.hpp"
#include "linux/seccomp/rename_calls.hpp"

// The headers of Linux before 5.19 lack it.
#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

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
constexpr unsigned btrfs_family = 0x94;
/// FICLONE, FICLONERANGE, FS_IOC_FIEMAP and FS_IOC_GETFLAGS.
constexpr std::array harmless_requests = {0x40049409U, 0x4020940dU, 0xc020660bU, 0x80086601U};

constexpr unsigned allowed = SECCOMP_RET_ALLOW;
constexpr unsigned to_supervisor = SECCOMP_RET_USER_NOTIF;

constexpr unsigned failing(unsigned code) {
  return SECCOMP_RET_ERRNO | code;
}

constexpr sock_filter load(size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<unsigned>(offset)};
}

constexpr sock_filter skip_unless(unsigned test, unsigned value, size_t count) {
  return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), 0, static_cast<std::uint8_t>(count),
          value};
}

constexpr sock_filter skip_if_equal(unsigned value, std::uint8_t count) {
  return {BPF_JMP | BPF_JEQ | BPF_K, count, 0, value};
}

constexpr sock_filter finish_with(unsigned action) {
  return {BPF_RET | BPF_K, 0, 0, action};
}

constexpr sock_filter load_architecture = load(offsetof(seccomp_data, arch));
constexpr sock_filter load_call = load(offsetof(seccomp_data, nr));

}  // namespace

SeccompFilter::SeccompFilter(Guard guard, bool allows_any_ip, bool reports_renames)
    : guard_(guard) {
  if (guard != Guard::nothing) {
    guard_filter();
    guard_network(allows_any_ip);
  }
  if (guard == Guard::network_and_host) {
    guard_metadata();
    guard_processes();
  }
  if (reports_renames) report_renames();
  program_.push_back(finish_with(allowed));
}

void SeccompFilter::report_renames() {
  for (const RenameCall& call : rename_calls()) {
    program_.insert(
        program_.end(),
        {load_architecture, skip_unless(BPF_JEQ, call.architecture, 3), load_call,
         skip_unless(BPF_JEQ, static_cast<unsigned>(call.number), 1), finish_with(to_supervisor)});
  }
}

/// Blocks the ways round the other rules.
void SeccompFilter::guard_filter() {
  if (own_architecture == 0) throw Error("there is no system-call filter for this processor");
  program_ = {
      load_architecture, skip_if_equal(own_architecture, 1),       finish_with(failing(ENOSYS)),
      load_call,         skip_unless(BPF_JGT, last_known_call, 1), finish_with(failing(ENOSYS))};
  // io_uring makes calls that no filter sees, and the other three reach the user's keyring.
  for (const int call : {SYS_io_uring_setup, SYS_keyctl, SYS_add_key, SYS_request_key}) {
    add_rule(call, failing(ENOSYS));
  }
  // A process that outlived the supervisor could otherwise take its place.
  constexpr unsigned listening = SECCOMP_FILTER_FLAG_NEW_LISTENER;
  add_rule(SYS_seccomp, failing(EBUSY), {{1, listening, listening}});
}

void SeccompFilter::guard_network(bool allows_any_ip) {
  constexpr unsigned type_bits = 0xf;
  for (const int call : {SYS_socket, SYS_socketpair}) {
    // A datagram can be sent anywhere without a `connect`.
    add_rule(call, allowed, {{0, AF_UNIX}, {1, SOCK_STREAM, type_bits}});
    add_rule(call, allowed, {{0, AF_UNIX}, {1, SOCK_SEQPACKET, type_bits}});
    add_rule(call, allowed, {{0, AF_NETLINK}, {2, NETLINK_ROUTE}});
    for (const unsigned family : {AF_INET, AF_INET6}) {
      if (allows_any_ip) add_rule(call, allowed, {{0, family}});
      add_rule(call, allowed, {{0, family}, {1, SOCK_STREAM, type_bits}, {2, 0}});
      add_rule(call, allowed, {{0, family}, {1, SOCK_STREAM, type_bits}, {2, IPPROTO_TCP}});
    }
    add_rule(call, failing(EAFNOSUPPORT));
  }
  add_rule(SYS_connect, to_supervisor);
  add_rule(SYS_listen, to_supervisor);
  // With this flag, sending connects.
  add_rule(SYS_sendto, failing(EOPNOTSUPP), {{3, MSG_FASTOPEN, MSG_FASTOPEN}});
  add_rule(SYS_sendmsg, failing(EOPNOTSUPP), {{2, MSG_FASTOPEN, MSG_FASTOPEN}});
  add_rule(SYS_sendmmsg, failing(EOPNOTSUPP), {{3, MSG_FASTOPEN, MSG_FASTOPEN}});
}

void SeccompFilter::guard_metadata() {
  for (const int call :
       {SYS_fchmod, SYS_fchmodat, fchmodat2_number, SYS_fchown, SYS_fchownat, SYS_utimensat}) {
    add_rule(call, to_supervisor);
  }
#ifdef __x86_64__
  for (const int call : {SYS_chmod, SYS_chown, SYS_lchown}) {
    add_rule(call, to_supervisor);
  }
  for (const int call : {SYS_utime, SYS_utimes, SYS_futimesat}) {
    add_rule(call, failing(ENOSYS));
  }
#endif
  for (const int call : {SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr,
                         SYS_lremovexattr, SYS_fremovexattr}) {
    add_rule(call, failing(EOPNOTSUPP));
  }
  // Many requests change a file that is only open for reading, or make a whole subvolume. So of
  // the file systems' families, only those pass that ask a question or fill a file being written.
  constexpr unsigned family_bits = 0xff00;
  for (const unsigned harmless : harmless_requests) {
    add_rule(SYS_ioctl, allowed, {{1, harmless}});
  }
  for (const unsigned family : {unsigned{'f'}, unsigned{'v'}, unsigned{'X'}, btrfs_family}) {
    add_rule(SYS_ioctl, failing(EOPNOTSUPP), {{1, family << 8U, family_bits}});
  }
}

void SeccompFilter::guard_processes() {
  add_rule(SYS_kill, to_supervisor);
  add_rule(SYS_pidfd_send_signal, failing(ENOSYS));
  add_rule(SYS_prlimit64, allowed, {{0, 0}});
  add_rule(SYS_prlimit64, failing(EPERM));
}

void SeccompFilter::add_rule(int call, unsigned action, std::initializer_list<Test> tests) {
  // The tests leave the call's number unloaded, so a failed one jumps to where it is loaded again.
  size_t length = 3 * tests.size() + 1;
  program_.push_back(skip_unless(BPF_JEQ, static_cast<unsigned>(call), length + 1));
  for (const auto& [argument, value, mask] : tests) {
    length -= 3;
    program_.insert(program_.end(),
                    {load(offsetof(seccomp_data, args) + argument * sizeof(std::uint64_t)),
                     {BPF_ALU | BPF_AND | BPF_K, 0, 0, mask},
                     skip_unless(BPF_JEQ, value, length)});
  }
  program_.insert(program_.end(), {finish_with(action), load_call});
}

Fd SeccompFilter::install() const {
  const sock_fprog filter{.len = static_cast<unsigned short>(program_.size()),
                          .filter = const_cast<sock_filter*>(program_.data())};
  const auto install_with = [&](unsigned long flags) {
    return Fd(static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                         SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, &filter)));
  };
  // A call that the supervisor has carried out must not be made again after a signal.
  constexpr auto once = SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  if (guard_ != Guard::nothing)
    return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 ? install_with(once) : Fd();
  // Before Linux 5.16, a filter would otherwise turn on mitigations that slow the whole command.
  Fd listener = install_with(SECCOMP_FILTER_FLAG_SPEC_ALLOW | once);
  // Linux before 5.19 lacks `once`, and preparing a rename twice does no harm.
  return listener ? std::move(listener) : install_with(SECCOMP_FILTER_FLAG_SPEC_ALLOW);
}

}  // namespace galley::sandbox
