#include "linux/seccomp/supervisor.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <future>
#include <list>

namespace galley::sandbox {

namespace {

/// From Linux 6.6, a call and its answer can each hand the processor straight to the other side.
void ask_for_quick_wakeups(const Fd& listener) {
  // SECCOMP_IOCTL_NOTIF_SET_FLAGS and SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP, which Debian 12 lacks.
  constexpr auto set_flags = SECCOMP_IOW(4, __u64);
  ::ioctl(listener.get(), set_flags, 1UL);
}

}  // namespace

SeccompSupervisor::SeccompSupervisor(const LaunchContext& context, Guard guard,
                                     FolderRenames renames, Rights rights)
    : guard_(guard),
      renames_(std::move(renames)),
      rights_(std::move(rights)),
      sockets_(context, stop_.reader),
      filter_(guard, sockets_.allows_any_ip(), renames_.is_needed()) {}

SeccompSupervisor::~SeccompSupervisor() {
  stop_.writer = Fd();
}

bool SeccompSupervisor::install_filter() const {
  const Fd listener = filter_.install();
  if (listener) send_fd(channel_.theirs.get(), listener);
  // A process can have one supervisor, so inside another's sandbox, renames do without.
  return listener || guard_ == Guard::nothing;
}

void SeccompSupervisor::watch(int pid) {
  ancestor_ = pid;
  channel_.theirs = Fd();
  // Should it not arrive, each call that needs the supervisor fails.
  thread_ = std::jthread([this] {
    if (const Fd listener = receive_fd(channel_.ours).fd) serve(listener);
  });
}

void SeccompSupervisor::serve(const Fd& listener) const {
  constexpr size_t connecting_limit = 64;
  // A `connect` may wait for a server that needs the supervisor itself.
  std::list<std::future<void>> connecting;
  ask_for_quick_wakeups(listener);
  for (;;) {
    std::array<pollfd, 2> requests = {{{listener.get(), POLLIN}, {stop_.reader.get(), POLLIN}}};
    TEMP_FAILURE_RETRY(::poll(requests.data(), requests.size(), -1));
    if ((requests[0].revents & POLLIN) == 0 || requests[1].revents != 0) return;
    seccomp_notif call{};
    if (::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    std::erase_if(connecting, [](const std::future<void>& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (call.data.nr == SYS_connect && connecting.size() < connecting_limit) {
      connecting.push_back(std::async(std::launch::async, [&, call] { answer(listener, call); }));
    } else {
      answer(listener, call);
    }
  }
}

void SeccompSupervisor::answer(const Fd& listener, const seccomp_notif& call) const {
  seccomp_notif_resp response{.id = call.id};
  try {
    if (!handle(listener, call)) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } catch (const std::system_error& failure) {
    response.error = -failure.code().value();
  } catch (const std::exception&) {
    response.error = -EIO;
  }
  ::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/// Returns false if the kernel should run the call itself, which is safe only if no check depends
/// on the memory that it points to.
bool SeccompSupervisor::handle(const Fd& listener, const seccomp_notif& call) const {
  for (const RenameCall& rename : rename_calls()) {
    if (rename.architecture != call.data.arch || rename.number != call.data.nr) continue;
    prepare_rename(listener, call, rename.form);
    return false;
  }
  const PendingSyscall pending(listener, call);
  switch (pending.number()) {
    case SYS_kill:
      check_signal(pending.integer(0));
      return false;
    case SYS_connect:
      sockets_.connect(pending);
      return true;
    case SYS_listen:
      sockets_.listen(pending);
      return true;
    default:
      change_metadata(pending, rights_);
      return true;
  }
}

void SeccompSupervisor::prepare_rename(const Fd& listener, const seccomp_notif& call,
                                       RenameCall::Form form) const {
  std::optional<PendingSyscall> pending;
  try {
    pending.emplace(listener, call);
  } catch (const std::system_error&) {
    // Most renames need no help, so they must not fail when Galley is out of descriptors.
    return;
  }
  renames_.prepare(*pending, form);
}

/// Before Linux 6.12, Landlock would let a `pkill node` end the user's editor.
void SeccompSupervisor::check_signal(int target) const {
  if (target == 0) return;
  // A group is judged by its leader. Once that has gone, nothing here says whose it is.
  int parent = status_field(std::abs(target), "PPid");
  if (parent == 0 && std::abs(target) != 1) return;
  while (parent > 1 && parent != ancestor_) {
    parent = status_field(parent, "PPid");
  }
  if (parent != ancestor_) fail_call(EPERM);
}

}  // namespace galley::sandbox
