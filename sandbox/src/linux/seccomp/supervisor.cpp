#include "linux/seccomp/supervisor.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <fstream>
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

/// At its strictest, Yama lets no process read the arguments of another's calls.
bool may_inspect_commands() {
  constexpr int no_attaching = 3;
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  return scope != no_attaching;
}

}  // namespace

SeccompSupervisor::SeccompSupervisor(const LaunchContext& context, Guard guard,
                                     FolderRenames renames, Rights rights)
    : draft_(context.draft),
      guard_(guard),
      loopback_(context.loopback),
      renames_(std::move(renames)),
      rights_(std::move(rights)),
      moves_(context, rights_),
      opens_(context, rights_),
      reachable_(context, rights_),
      sockets_(context, reachable_, stop_.reader) {
  if (context.policy.isolation != Isolation::none) base_filter_ = &base_filter();
  if (renames_.is_needed()) renames_filter_ = &supervising_filter({.reports_renames = true});
  // A mirror has to hear of hard links, since a write through one raises no event for the file.
  const bool reports_links = base_filter_ != nullptr && !draft_.mirror_folder().empty();
  if (reports_links) {
    renames_filter_ =
        &supervising_filter({.reports_renames = renames_.is_needed(), .reports_links = true});
  }
  if (guard == Guard::unix_sockets) socketless_filter_ = &filter_without_unix_sockets();
  if (guard > Guard::unix_sockets || (guard == Guard::unix_sockets && may_inspect_commands())) {
    guarding_filter_ =
        &supervising_filter({.guard = guard,
                             .allows_any_ip = sockets_.allows_any_ip(),
                             .reports_renames = renames_.is_needed() || moves_.is_needed(),
                             .reports_links = reports_links || moves_.is_needed(),
                             .reports_opens = opens_.is_needed()});
  }
}

SeccompSupervisor::~SeccompSupervisor() {
  stop_.writer = Fd();
}

bool SeccompSupervisor::install_base_filter() const {
  return base_filter_ == nullptr ||
         (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && base_filter_->install());
}

CommandFilters SeccompSupervisor::filters(bool are_sockets_covered) const {
  // A process can have only one supervisor. Inside another's sandbox, renames do without.
  if (guard_ == Guard::nothing || (guard_ == Guard::unix_sockets && are_sockets_covered))
    return {.supervising = renames_filter_};
  return {.supervising = guarding_filter_, .fallback = socketless_filter_, .is_required = true};
}

void SeccompSupervisor::watch(int pid, Fd listener) {
  ancestor_ = pid;
  if (!listener) return draft_.note_unheard_write();
  thread_ = std::jthread([this, calls = std::move(listener)] {
    serve(calls);
    // A scan may have come between the report of a link and the link itself.
    if (has_linked_) draft_.note_unheard_write();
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
    if (name_of_call(call.data) == "connect" && connecting.size() < connecting_limit) {
      connecting.push_back(std::async(std::launch::async, [&, call] { answer(listener, call); }));
    } else {
      answer(listener, call);
    }
  }
}

void SeccompSupervisor::answer(const Fd& listener, const seccomp_notif& call) const {
  seccomp_notif_resp response{.id = call.id};
  try {
    const std::optional<std::int64_t> result = handle(listener, call);
    response.val = result.value_or(0);
    if (!result) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } catch (const std::system_error& failure) {
    response.error = -failure.code().value();
  } catch (const std::exception&) {
    response.error = -EIO;
  }
  ::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/// Returns nothing if the kernel should run the call itself, which is safe only if no check depends
/// on the memory that it points to.
std::optional<std::int64_t> SeccompSupervisor::handle(const Fd& listener,
                                                      const seccomp_notif& call) const {
  const std::string name = name_of_call(call.data);
  if (name == "open" || name == "openat") return handle_open(listener, call);
  const bool is_link = name == "link" || name == "linkat";
  if (is_link) {
    has_linked_ = true;
    draft_.note_unheard_write();
  }
  if (is_link || rename_call_named(name)) return handle_move(listener, call, name);
  const PendingSyscall pending(listener, call);
  if (name == "kill") {
    check_signal(pending.integer(0));
    return std::nullopt;
  }
  if (name == "socket") return open_datagram_socket(pending, loopback_);
  if (name == "sendto") return send_datagram(pending, loopback_);
  if (name == "connect") {
    sockets_.connect(pending);
  } else if (name == "listen") {
    sockets_.listen(pending);
  } else if (guard_ == Guard::network_and_host) {
    change_metadata(pending, rights_);
  } else {
    // This is a `connect` through `socketcall`.
    fail_call(ENOSYS);
  }
  return 0;
}

std::optional<std::int64_t> SeccompSupervisor::handle_move(const Fd& listener,
                                                           const seccomp_notif& call,
                                                           const std::string& name) const {
  std::optional<PendingSyscall> pending;
  try {
    pending.emplace(listener, call);
  } catch (const std::system_error&) {
    // Most renames need no help, so they must not fail when Galley is out of descriptors.
    return std::nullopt;
  }
  if (moves_.carry_out(*pending, name)) return 0;
  const auto form = rename_call_named(name);
  if (form && renames_.is_needed()) renames_.prepare(*pending, *form);
  return std::nullopt;
}

std::optional<std::int64_t> SeccompSupervisor::handle_open(const Fd& listener,
                                                           const seccomp_notif& call) const {
  try {
    return opens_.answer(PendingSyscall(listener, call), call.data.nr == SYS_openat);
  } catch (const std::system_error&) {
    // Nearly all opens need no help, and the kernel has the right error for a bad argument.
    return std::nullopt;
  }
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
