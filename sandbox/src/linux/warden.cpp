#include "linux/warden.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <future>
#include <list>

#include "linux/metadata_calls.hpp"

namespace galley::sandbox {

namespace {

constexpr size_t connecting_limit = 64;

}  // namespace

Warden::Warden(const Setting& setting, const std::optional<Rights>& rights)
    : rights_(rights.value_or(Rights())),
      sockets_(setting, stop_.reader),
      filter_(!rights, sockets_.is_ip_free()) {}

Warden::~Warden() {
  stop_.writer = Fd();
}

bool Warden::submit() const {
  const Fd listener = filter_.install();
  if (listener) send_report(line_.theirs.get(), listener);
  return static_cast<bool>(listener);
}

void Warden::watch(int pid) {
  ancestor_ = pid;
  line_.theirs = Fd();
  // Should it not arrive, each call that needs the warden fails.
  thread_ = std::jthread([this] {
    if (const Fd listener = receive_report(line_.ours).fd) serve(listener);
  });
}

void Warden::serve(const Fd& listener) const {
  // A `connect` may wait for a server that needs the warden itself.
  std::list<std::future<void>> connecting;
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

void Warden::answer(const Fd& listener, const seccomp_notif& call) const {
  seccomp_notif_resp response{.id = call.id};
  try {
    if (!handle(Caller(listener, call))) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } catch (const std::system_error& failure) {
    response.error = -failure.code().value();
  } catch (const std::exception&) {
    response.error = -EIO;
  }
  ::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/// False if the call may go ahead as it is, which is safe where it points to nothing.
bool Warden::handle(const Caller& caller) const {
  switch (caller.number()) {
    case SYS_kill:
      check_signal(caller.integer(0));
      return false;
    case SYS_connect:
      sockets_.connect(caller);
      return true;
    case SYS_listen:
      sockets_.listen(caller);
      return true;
    default:
      change_metadata(caller, rights_);
      return true;
  }
}

/// Before Linux 6.12, Landlock would let a `pkill node` end the user's editor.
void Warden::check_signal(int target) const {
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
