#include "linux/seccomp/pending_syscall.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <fstream>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

Fd checked(long fd) {
  require_success(fd >= 0);
  return Fd(static_cast<int>(fd));
}

}  // namespace

void fail_call(int code) {
  throw std::system_error(code, std::generic_category());
}

void require_success(bool has_worked) {
  if (!has_worked) fail_call(errno);
}

int status_field(int pid, std::string_view name) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  const std::string start = fmt::format("{}:\t", name);
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(start)) return std::stoi(line.substr(start.size()));
  }
  return 0;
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

Fd PendingSyscall::open_own(const std::string& name, int flags) const {
  return checked(::openat(folder_.get(), name.c_str(), flags | O_CLOEXEC));
}

std::string PendingSyscall::read_memory(std::uint64_t address, size_t limit) const {
  std::string bytes(limit, '\0');
  const ssize_t size =
      ::pread(open_own("mem", O_RDONLY).get(), bytes.data(), limit, static_cast<off_t>(address));
  if (size < 0) fail_call(EFAULT);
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

Fd PendingSyscall::socket(size_t index) const {
  const int process = status_field(static_cast<int>(call_.pid), "Tgid");
  const Fd handle = checked(::syscall(SYS_pidfd_open, process, 0));
  // While the thread lives, no other process can have had that id.
  open_own("status", O_PATH);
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
