#include "linux/seccomp/filter.hpp"

#include <fcntl.h>
#include <linux/net.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

constexpr unsigned socket_type_bits = 0xf;

/// These fail as on a kernel that was built without them, which programs already cope with.
void close_unneeded_calls(SeccompRules& rules) {
  rules.refuse({SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key)}, ENOSYS);
  rules.refuse({SCMP_SYS(bpf), SCMP_SYS(userfaultfd)}, ENOSYS);
  // io_uring would also make calls that no filter sees.
  rules.refuse({SCMP_SYS(io_uring_setup), SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register)},
               ENOSYS);
  rules.refuse({SCMP_SYS(init_module), SCMP_SYS(finit_module), SCMP_SYS(delete_module)}, ENOSYS);
  rules.refuse({SCMP_SYS(kexec_load), SCMP_SYS(kexec_file_load)}, ENOSYS);
  // Both requests can type into a terminal.
  for (const unsigned request : {TIOCSTI, TIOCLINUX}) {
    rules.refuse({SCMP_SYS(ioctl)}, EPERM, {argument_is(1, request)});
  }
}

/// A VSOCK leads to a virtual machine's host, and no network namespace confines it. `socketcall`
/// could make one unseen, so it makes no socket at all.
void refuse_vsock(SeccompRules& rules) {
  rules.refuse({SCMP_SYS(socketcall)}, EAFNOSUPPORT, {argument_is(0, SYS_SOCKET)});
  rules.refuse({SCMP_SYS(socket)}, EAFNOSUPPORT, {argument_is(0, AF_VSOCK)});
}

/// A Unix datagram socket can send to any path without a `connect`, and no filter can read where
/// to.
void refuse_unix_datagrams(SeccompRules& rules, std::initializer_list<int> calls) {
  // For Unix sockets, Linux takes SOCK_RAW to mean SOCK_DGRAM.
  for (const unsigned type : {SOCK_DGRAM, SOCK_RAW}) {
    rules.refuse(calls, EAFNOSUPPORT,
                 {argument_is(0, AF_UNIX), argument_is(1, type, socket_type_bits)});
  }
}

/// On 32-bit x86, `socketcall` keeps the kind of a new socket in memory, which no filter can read.
void refuse_unreadable_sockets(SeccompRules& rules) {
  for (const unsigned operation : {SYS_SOCKET, SYS_SOCKETPAIR}) {
    rules.refuse({SCMP_SYS(socketcall)}, EAFNOSUPPORT, {argument_is(0, operation)});
  }
}

void guard_unix_sockets(SeccompRules& rules) {
  refuse_unreadable_sockets(rules);
  refuse_unix_datagrams(rules, {SCMP_SYS(socket), SCMP_SYS(socketpair)});
  rules.notify({SCMP_SYS(connect)});
  // A process that outlived the supervisor could otherwise take its place.
  constexpr unsigned listening = SECCOMP_FILTER_FLAG_NEW_LISTENER;
  rules.refuse({SCMP_SYS(seccomp)}, EBUSY, {argument_is(1, listening, listening)});
}

/// A later call may be one more way to change a file, as `setxattrat` and `file_setattr` are.
/// Programs do without those on older kernels too.
void refuse_later_calls(SeccompRules& rules) {
  // libseccomp has no ranges of calls. Linux adds about six a year.
  constexpr int first_unknown = 463;
  constexpr int last_refused = 600;
  for (int call = first_unknown; call <= last_refused; ++call) {
    rules.refuse({call}, ENOSYS);
  }
}

void refuse_unusual_families(SeccompRules& rules) {
  const auto calls = {SCMP_SYS(socket), SCMP_SYS(socketpair)};
  for (unsigned family = 0; family < AF_NETLINK; ++family) {
    if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
      rules.refuse(calls, EAFNOSUPPORT, {argument_is(0, family)});
  }
  rules.refuse(calls, EAFNOSUPPORT, {argument_exceeds(0, AF_NETLINK)});
  rules.refuse(calls, EAFNOSUPPORT,
               {argument_is(0, AF_NETLINK), argument_exceeds(2, NETLINK_ROUTE)});
}

/// A datagram can be sent anywhere without a `connect`, so the supervisor makes UDP sockets itself.
void guard_ip_sockets(SeccompRules& rules, unsigned family) {
  const auto is_type = [](unsigned type) { return argument_is(1, type, socket_type_bits); };
  for (unsigned type = 0; type <= socket_type_bits; ++type) {
    if (type != SOCK_STREAM && type != SOCK_DGRAM)
      rules.refuse({SCMP_SYS(socket)}, EAFNOSUPPORT, {argument_is(0, family), is_type(type)});
  }
  rules.notify({SCMP_SYS(socket)}, {argument_is(0, family), is_type(SOCK_DGRAM)});
  const auto refuse_protocol = [&](const scmp_arg_cmp& test) {
    rules.refuse({SCMP_SYS(socket)}, EAFNOSUPPORT,
                 {argument_is(0, family), is_type(SOCK_STREAM), test});
  };
  for (unsigned protocol = 1; protocol < IPPROTO_TCP; ++protocol) {
    refuse_protocol(argument_is(2, protocol));
  }
  refuse_protocol(argument_exceeds(2, IPPROTO_TCP));
}

void guard_network(SeccompRules& rules, bool allows_any_ip) {
#if !defined(__x86_64__) && !defined(__aarch64__)
  throw Error("there is no system-call filter for this processor");
#endif
  refuse_later_calls(rules);
  refuse_unusual_families(rules);
  if (!allows_any_ip) {
    guard_ip_sockets(rules, AF_INET);
    guard_ip_sockets(rules, AF_INET6);
    rules.notify({SCMP_SYS(sendto)}, {argument_is(3, 0, MSG_FASTOPEN), argument_exceeds(4, 0)});
  }
  rules.notify({SCMP_SYS(listen)});
  // With this flag, sending connects.
  rules.refuse({SCMP_SYS(sendmsg)}, EOPNOTSUPP, {argument_is(2, MSG_FASTOPEN, MSG_FASTOPEN)});
  rules.refuse({SCMP_SYS(sendto), SCMP_SYS(sendmmsg)}, EOPNOTSUPP,
               {argument_is(3, MSG_FASTOPEN, MSG_FASTOPEN)});
}

/// Refuses the requests whose bits in `mask` are `value`, except the harmless ones. libseccomp has
/// no exceptions, so a set that holds one is halved until it does not.
void refuse_requests(SeccompRules& rules, unsigned value, unsigned mask) {
  // FICLONE, FICLONERANGE, FS_IOC_FIEMAP and FS_IOC_GETFLAGS.
  constexpr std::array harmless = {0x40049409U, 0x4020940dU, 0xc020660bU, 0x80086601U};
  if (std::ranges::none_of(harmless, [&](unsigned request) { return (request & mask) == value; })) {
    rules.refuse({SCMP_SYS(ioctl)}, EOPNOTSUPP, {argument_is(1, value, mask)});
  } else if (mask != ~0U) {
    const unsigned lowest_free_bit = ~mask & (mask + 1);
    refuse_requests(rules, value, mask | lowest_free_bit);
    refuse_requests(rules, value | lowest_free_bit, mask | lowest_free_bit);
  }
}

void guard_metadata(SeccompRules& rules) {
  rules.notify({SCMP_SYS(chmod), SCMP_SYS(fchmod), SCMP_SYS(fchmodat), fchmodat2_number});
  rules.notify({SCMP_SYS(chown), SCMP_SYS(lchown), SCMP_SYS(fchown), SCMP_SYS(fchownat)});
  rules.notify({SCMP_SYS(utimensat)});
  rules.refuse({SCMP_SYS(utime), SCMP_SYS(utimes), SCMP_SYS(futimesat)}, ENOSYS);
  rules.refuse({SCMP_SYS(setxattr), SCMP_SYS(lsetxattr), SCMP_SYS(fsetxattr), SCMP_SYS(removexattr),
                SCMP_SYS(lremovexattr), SCMP_SYS(fremovexattr)},
               EOPNOTSUPP);
  // Many requests change a file that is only open for reading, or make a whole subvolume. So of
  // the file systems' families, only those pass that ask a question or fill a file being written.
  constexpr unsigned family_bits = 0xff00;
  constexpr unsigned btrfs_family = 0x94;
  for (const unsigned family : {unsigned{'f'}, unsigned{'v'}, unsigned{'X'}, btrfs_family}) {
    refuse_requests(rules, family << 8U, family_bits);
  }
}

void guard_processes(SeccompRules& rules) {
  rules.notify({SCMP_SYS(kill)});
  rules.refuse({SCMP_SYS(pidfd_send_signal)}, ENOSYS);
  rules.refuse({SCMP_SYS(prlimit64)}, EPERM, {argument_exceeds(0, 0)});
}

/// Each report costs a round trip, so this takes only calls that read a file as Node, Python and
/// Rust do. Shells and C compilers open theirs without O_CLOEXEC.
void report_opens(SeccompRules& rules) {
  constexpr unsigned flags = O_CLOEXEC | O_ACCMODE | O_CREAT | O_TRUNC | O_PATH;
  rules.notify({SCMP_SYS(open)}, {argument_is(1, O_CLOEXEC, flags)});
  rules.notify({SCMP_SYS(openat)}, {argument_is(2, O_CLOEXEC, flags)});
}

SeccompProgram compile_supervising_filter(const Supervision& supervision) {
  const Guard guard = supervision.guard;
  // Beyond `connect` and renames, the supervisor knows only the native calls' arguments.
  SeccompRules rules(guard >= Guard::network ? SeccompRules::Programs::native
                                             : SeccompRules::Programs::any);
  if (guard >= Guard::unix_sockets) guard_unix_sockets(rules);
  if (guard >= Guard::network) guard_network(rules, supervision.allows_any_ip);
  if (guard >= Guard::network_and_host) {
    guard_metadata(rules);
    guard_processes(rules);
  }
  if (supervision.reports_renames)
    rules.notify({SCMP_SYS(rename), SCMP_SYS(renameat), SCMP_SYS(renameat2)});
  if (supervision.reports_links) rules.notify({SCMP_SYS(link), SCMP_SYS(linkat)});
  if (supervision.reports_opens) report_opens(rules);
  return rules.compile();
}

}  // namespace

const SeccompProgram& base_filter() {
  static const SeccompProgram program = [] {
    SeccompRules rules(SeccompRules::Programs::any);
    close_unneeded_calls(rules);
    refuse_vsock(rules);
    return rules.compile();
  }();
  return program;
}

const SeccompProgram& supervising_filter(const Supervision& supervision) {
  static std::mutex mutex;
  static std::map<Supervision, SeccompProgram> programs;
  const std::lock_guard lock(mutex);
  if (!programs.contains(supervision))
    programs.emplace(supervision, compile_supervising_filter(supervision));
  return programs.at(supervision);
}

const SeccompProgram& filter_without_unix_sockets() {
  static const SeccompProgram program = [] {
    SeccompRules rules(SeccompRules::Programs::any);
    refuse_unreadable_sockets(rules);
    // libseccomp leaks a rule that a later, wider one replaces, so `socket` gets only the wide one.
    refuse_unix_datagrams(rules, {SCMP_SYS(socketpair)});
    rules.refuse({SCMP_SYS(socket)}, EAFNOSUPPORT, {argument_is(0, AF_UNIX)});
    return rules.compile();
  }();
  return program;
}

}  // namespace galley::sandbox
