#include "cli/terminal/interrupts.hpp"

#include <pthread.h>
#include <unistd.h>

#include "cli/console/raw_mode.hpp"

namespace galley::cli {

Interrupts::Interrupts() {
  sigemptyset(&signals_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    sigaddset(&signals_, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  watcher_ = std::jthread([this](const std::stop_token& done) { watch(done); });
}

Interrupts::~Interrupts() {
  watcher_.request_stop();
  ::pthread_kill(watcher_.native_handle(), SIGHUP);
}

bool Interrupts::renew() {
  return source_.update([&](std::stop_source& source) {
    if (!is_ending_) source = {};
    return !is_ending_;
  });
}

void Interrupts::watch(const std::stop_token& done) {
  int signal = 0;
  while (::sigwait(&signals_, &signal) == 0 && !done.stop_requested()) {
    if (signal != SIGINT) is_ending_ = true;
    if (source_.get().request_stop() || signal != SIGINT) continue;
    leave_raw_mode();
    ::_exit(interrupted_status);
  }
}

}  // namespace galley::cli
