#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace galley {

/// Returns false, and early, on `stop`.
bool sleep_for(std::chrono::milliseconds length, const std::stop_token& stop);

/// Calls a function, on a thread of its own, once it has run for long enough.
class Countdown {
 public:
  using Clock = std::chrono::steady_clock;

  /// Holds the countdown for as long as it lives.
  class Pause {
   public:
    explicit Pause(Countdown& countdown) : countdown_(countdown), left_(countdown.pause()) {}
    ~Pause() { countdown_.start(left_); }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    Countdown& countdown_;
    Clock::duration left_;
  };

  explicit Countdown(std::function<void()> on_expiry);

  /// Replaces the time that was left. Zero turns it off.
  void start(Clock::duration length);
  /// Stops it, and returns the time that was left.
  Clock::duration pause();

 private:
  void run(const std::stop_token& stop);

  std::function<void()> on_expiry_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Clock::time_point> deadline_;
  std::jthread thread_;
};

}  // namespace galley
