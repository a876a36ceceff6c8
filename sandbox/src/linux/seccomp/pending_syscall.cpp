#include "linux/seccomp/pending_syscall.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <fstream>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

Fd checked(long fd) {
  require_success(fd >= 0);
  return Fd(static_cast<int>(fd));
}

std::string status_text(int pid, std::string_view name) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  const std::string start = fmt::format("{}:\t", name);
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(start)) return line.substr(start.size());
  }
  return "0";
}

std::uint64_t signal_set(int pid, std::string_view name) {
  return std::stoull(status_text(pid, name), nullptr, 16);
}

}  // namespace

void fail_call(int code) {
  throw std::system_error(code, std::generic_category());
}

void require_success(bool has_worked) {
  if (!has_worked) fail_call(errno);
}

int status_field(int pid, std::string_view name) {
  return std::stoi(status_text(pid, name));
}

PendingSyscall::PendingSyscall(const Fd& listener, const seccomp_notif& call)
    : listener_(listener),
      call_(call),
      folder_(checked(::open(fmt::format("/proc/{}", call.pid).c_str(), O_PATH | O_CLOEXEC))) {
  require_waiting();
}

void PendingSyscall::require_waiting() const {
  require_success(::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_ID_VALID, &call_.id) == 0);
}

int PendingSyscall::give(const Fd& file, bool closes_on_exec) const {
  seccomp_notif_addfd request{.id = call_.id,
                              .srcfd = static_cast<std::uint32_t>(file.get()),
                              .newfd_flags = closes_on_exec ? unsigned{O_CLOEXEC} : 0U};
  const int number = ::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &request);
  require_success(number >= 0);
  return number;
}

void PendingSyscall::require_no_signal() const {
  // Given the kernel's ERESTARTSYS, a thread that has a signal to take honours SA_RESTART.
  constexpr int restart_or_interrupt = 512;
  const auto thread = static_cast<int>(call_.pid);
  const std::uint64_t unblocked = ~signal_set(thread, "SigBlk");
  if ((signal_set(thread, "SigPnd") & unblocked) != 0) fail_call(restart_or_interrupt);
  // A signal for the whole process goes to its first thread by preference.
  if ((signal_set(thread, "ShdPnd") & unblocked) == 0 || status_field(thread, "Tgid") != thread)
    return;
  fail_call(status_field(thread, "Threads") == 1 ? restart_or_interrupt : EINTR);
}

Fd PendingSyscall::open_own(const std::string& name, int flags) const {
  return checked(::openat(folder_.get(), name.c_str(), flags | O_CLOEXEC));
}

std::string PendingSyscall::read_memory(std::uint64_t address, size_t limit) const {
  std::string bytes(limit, '\0');
  const iovec local{bytes.data(), limit};
  // A read ends between two pieces, and the next page may be unmapped.
  const size_t first = std::min<size_t>(limit, PATH_MAX - address % PATH_MAX);
  // NOLINTBEGIN(performance-no-int-to-ptr): these are another process's addresses.
  const std::array<iovec, 2> remote = {{{reinterpret_cast<void*>(address), first},
                                        {reinterpret_cast<void*>(address + first), limit - first}}};
  // NOLINTEND(performance-no-int-to-ptr)
  // Unlike /proc/PID/mem, this also reads a program that forbids core dumps.
  const ssize_t size =
      ::process_vm_readv(static_cast<pid_t>(call_.pid), &local, 1, remote.data(), remote.size(), 0);
  if (size < 0) fail_call(errno);
  require_waiting();
  bytes.resize(static_cast<size_t>(size));
  return bytes;
}

std::string PendingSyscall::bytes(size_t index, size_t size) const {
  std::string bytes = read_memory(argument(index), size);
  if (bytes.size() < size) fail_call(EFAULT);
  return bytes;
}

std::string PendingSyscall::text(size_t index) const {
  const std::string bytes = read_memory(argument(index), PATH_MAX);
  const size_t end = bytes.find('\0');
  if (end == std::string::npos) fail_call(ENAMETOOLONG);
  return bytes.substr(0, end);
}

Fd PendingSyscall::open_pidfd() const {
  // PIDFD_THREAD, from Linux 6.9, saves looking up the thread's process.
  constexpr int of_thread = O_EXCL;
  Fd handle(static_cast<int>(::syscall(SYS_pidfd_open, call_.pid, of_thread)));
  if (handle) return handle;
  return checked(::syscall(SYS_pidfd_open, status_field(static_cast<int>(call_.pid), "Tgid"), 0));
}

Fd PendingSyscall::socket(size_t index) const {
  const Fd handle = open_pidfd();
  // While the thread waits, no other process can have had that id.
  require_waiting();
  return checked(::syscall(SYS_pidfd_getfd, handle.get(), integer(index), 0));
}

Fd PendingSyscall::resolve(int folder, std::string path, bool follows_link) const {
  // The C library reaches an O_PATH descriptor this way, and here `self` would be Galley.
  if (parent_of(path) == "/proc/self/fd" && follows_link)
    return open_own(join("fd", name_of(path)), O_PATH);
  if (!path.starts_with('/')) {
    Fd start = open_own(folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder), O_PATH);
    if (path.empty()) return start;
    path = join(location_of(start), path);
  }
  const open_how how{
      .flags = static_cast<unsigned>(O_PATH | O_CLOEXEC | (follows_link ? 0 : O_NOFOLLOW)),
      .resolve = RESOLVE_IN_ROOT};
  const Fd root = open_own("root", O_PATH);
  long fd = -1;
  // Any rename on the machine can disturb the lookup of a `..`.
  while ((fd = ::syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)) < 0 &&
         errno == EAGAIN) {
  }
  return checked(fd);
}

}  // namespace galley::sandbox
