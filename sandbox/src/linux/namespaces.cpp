#include "linux/namespaces.hpp"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "galley/sandbox/error.hpp"
#include "linux/descriptors.hpp"

namespace galley::sandbox {
namespace {

// glibc wraps `fspick` and `fsconfig` only from 2.36 on, and older headers for them clash.
long reconfigure_mount(int picked) {
  constexpr unsigned fsconfig_reconfigure = 7;
  return ::syscall(SYS_fsconfig, picked, fsconfig_reconfigure, nullptr, nullptr, 0);
}

Fd open_path(const std::string& path) {
  return Fd(::open(path.c_str(), O_PATH | O_DIRECTORY));
}

/// Returns the top of the new mount. Layers go by descriptor, so their names need no escaping.
Fd mount_overlay(const OverlaySpec& spec) {
  const Fd lower = open_path(spec.lower);
  if (!lower) return {};
  const Fd upper = open_path(spec.upper);
  const Fd work = open_path(spec.work);
  const Fd middle = spec.middle.empty() ? Fd() : open_path(spec.middle);
  std::array<char, 32> above{};
  if (middle) fmt::format_to_n(above.data(), above.size() - 1, "/proc/self/fd/{}:", middle.get());
  std::array<char, 192> options{};
  // Without `volatile`, every first write waits for the disk, and unmounting flushes all of it.
  fmt::format_to_n(options.data(), options.size() - 1,
                   "userxattr,volatile,lowerdir={}/proc/self/fd/{},upperdir=/proc/self/fd/{},"
                   "workdir=/proc/self/fd/{}",
                   above.data(), lower.get(), upper.get(), work.get());
  if (::mount("galley", spec.target.c_str(), "overlay", MS_NOSUID | MS_NODEV, options.data()) !=
      0) {
    return {};
  }
  return open_path(spec.target);
}

void start_loopback() {
  const Fd socket(::socket(AF_INET, SOCK_DGRAM, 0));
  ifreq request{};
  std::memcpy(request.ifr_name, "lo", sizeof "lo");
  request.ifr_flags = IFF_UP | IFF_RUNNING;
  ::ioctl(socket.get(), SIOCSIFFLAGS, &request);
}

void set_up(int socket, const std::vector<OverlaySpec>& specs) {
  ::close_range(static_cast<unsigned>(socket) + 1, ~0U, 0);
  ::close_range(0, static_cast<unsigned>(socket) - 1, 0);
  const bool unshared = ::unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET) == 0;
  for (const char* name : {"/proc/self/ns/user", "/proc/self/ns/mnt", "/proc/self/ns/net"}) {
    send_fd(socket, unshared ? Fd(::open(name, O_RDONLY)) : Fd());
  }
  char ids_are_mapped = 0;
  if (!unshared || ::read(socket, &ids_are_mapped, 1) != 1) return;
  // The loopback starts before the next report, which may be the last that this process lives to
  // send.
  start_loopback();
  // Ubuntu grants the namespace, but not the right to mount in it.
  const bool may_mount = ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
  send_fd(socket, may_mount ? open_path("/") : Fd());
  for (const OverlaySpec& spec : specs) {
    const Fd top = mount_overlay(spec);
    send_fd(socket, top);
    if (top) send_fd(socket, control_of_mount(top));
  }
}

/// A forked process that does `work`. The server has threads, so that may make system calls only.
class Helper {
 public:
  explicit Helper(const std::function<void(int socket)>& work) {
    FdChannel channel = FdChannel::open();
    socket_ = std::move(channel.ours);
    pid_ = ::fork();
    if (pid_ < 0) throw_errno("cannot start a process");
    if (pid_ > 0) return;
    work(channel.theirs.get());
    ::_exit(0);
  }
  ~Helper() {
    ::kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
  }

  const Fd& socket() const { return socket_; }

  bool write_proc_file(std::string_view name, const std::string& value) const {
    const Fd file(::open(fmt::format("/proc/{}/{}", pid_, name).c_str(), O_WRONLY | O_CLOEXEC));
    return file && ::write(file.get(), value.data(), value.size()) >= 0;
  }

 private:
  Fd socket_;
  pid_t pid_ = -1;
};

[[noreturn]] void refuse_without_namespaces(int failure) {
  throw NoNamespaces(
      "this system refuses Galley a user namespace ({})",
      failure == ENOSPC ? "it allows no more" : std::generic_category().message(failure));
}

/// Every id that this process knows, mapped to itself.
std::string all_ids(std::string_view map_name) {
  std::ifstream own_map(fmt::format("/proc/self/{}", map_name));
  std::string ranges;
  for (unsigned long first = 0, outer = 0, count = 0; own_map >> first >> outer >> count;) {
    ranges += fmt::format("{0} {0} {1}\n", first, count);
  }
  return ranges;
}

/// Root may map everyone, and so can work in another user's checkout. Others map themselves.
void map_ids(const Helper& helper, std::string_view map_name, unsigned own_id) {
  if (::geteuid() == 0 && helper.write_proc_file(map_name, all_ids(map_name))) return;
  helper.write_proc_file("setgroups", "deny");
  if (!helper.write_proc_file(map_name, fmt::format("{0} {0} 1\n", own_id))) {
    refuse_without_namespaces(errno);
  }
}

OverlayMount receive_overlay(const Fd& socket) {
  FdMessage top = receive_fd(socket);
  if (top.failure != 0) return {.failure = top.failure};
  FdMessage control = receive_fd(socket);
  return {.failure = control.failure, .top = std::move(top.fd), .control = std::move(control.fd)};
}

}  // namespace

Fd control_of_mount(const Fd& top) {
  constexpr unsigned fspick_cloexec_and_empty_path = 1U | 8U;
  return Fd(static_cast<int>(::syscall(SYS_fspick, top.get(), "", fspick_cloexec_and_empty_path)));
}

bool refresh_read_only_overlay(const Fd& control) {
  constexpr unsigned fsconfig_set_flag = 0;
  return ::syscall(SYS_fsconfig, control.get(), fsconfig_set_flag, "ro", nullptr, 0) == 0 &&
         reconfigure_mount(control.get()) == 0;
}

void OverlayMount::refresh() const {
  if (control && reconfigure_mount(control.get()) != 0) {
    throw_errno("cannot refresh the draft");
  }
}

Namespaces Namespaces::create(const std::vector<OverlaySpec>& specs) {
  const Helper helper([&](int socket) { set_up(socket, specs); });
  Namespaces namespaces;
  for (Fd* fd : {&namespaces.user, &namespaces.mount, &namespaces.network}) {
    FdMessage message = receive_fd(helper.socket());
    if (message.failure != 0) refuse_without_namespaces(message.failure);
    *fd = std::move(message.fd);
  }
  map_ids(helper, "uid_map", ::geteuid());
  map_ids(helper, "gid_map", ::getegid());
  helper.socket().write("!");
  if (const int failure = receive_fd(helper.socket()).failure) refuse_without_namespaces(failure);
  while (namespaces.overlays.size() < specs.size()) {
    namespaces.overlays.push_back(receive_overlay(helper.socket()));
  }
  return namespaces;
}

Fd socket_inside(const NamespaceFds& namespaces, int family) {
  const Helper helper([&](int socket) {
    send_fd(socket, enter(namespaces) ? Fd(::socket(family, SOCK_STREAM, 0)) : Fd());
  });
  return receive_fd(helper.socket()).fd;
}

bool enter(const NamespaceFds& namespaces) {
  if (namespaces.user < 0) return true;
  return ::setns(namespaces.user, CLONE_NEWUSER) == 0 &&
         ::setns(namespaces.mount, CLONE_NEWNS) == 0 &&
         (namespaces.network < 0 || ::setns(namespaces.network, CLONE_NEWNET) == 0);
}

}  // namespace galley::sandbox
