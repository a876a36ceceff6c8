#pragma once

#include <csignal>
#include <stop_token>
#include <thread>

namespace galley::cli {

/// The status of a program that Ctrl-C has ended.
inline constexpr int interrupted_status = 130;

/// Turns Ctrl-C, SIGTERM and SIGHUP into a stop request, so that commands are stopped and landings
/// finished. A second Ctrl-C exits at once. Create it before any other thread.
class Interrupts {
 public:
  Interrupts();
  ~Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;

  std::stop_token token() const { return source_.get_token(); }

 private:
  void watch(const std::stop_token& done);

  sigset_t signals_{};
  std::stop_source source_;
  std::jthread watcher_;
};

}  // namespace galley::cli
