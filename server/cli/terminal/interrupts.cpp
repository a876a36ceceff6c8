#include "cli/terminal/interrupts.hpp"

#include <pthread.h>
#include <unistd.h>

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

void Interrupts::watch(const std::stop_token& done) {
  int signal = 0;
  while (::sigwait(&signals_, &signal) == 0 && !done.stop_requested()) {
    const bool is_first = source_.request_stop();
    if (!is_first && signal == SIGINT) ::_exit(interrupted_status);
  }
}

}  // namespace galley::cli
