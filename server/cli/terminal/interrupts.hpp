#pragma once

#include <atomic>
#include <csignal>
#include <stop_token>
#include <thread>

#include "base/synchronized.hpp"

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

  std::stop_token token() const { return source_.get().get_token(); }
  /// Forgets Ctrl-C, so that the next is a first one again. Returns false if the program must end.
  bool renew();

 private:
  void watch(const std::stop_token& done);

  sigset_t signals_{};
  Synchronized<std::stop_source> source_{std::stop_source()};
  std::atomic<bool> is_ending_ = false;
  std::jthread watcher_;
};

}  // namespace galley::cli
