#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace galley {

/// Returns false if `stop` cut the sleep short.
bool sleep_for(std::chrono::milliseconds length, const std::stop_token& stop);

/// A timer that can be paused. It owns the thread that calls `on_expiry`. Any thread may call it.
class Countdown {
 public:
  using Clock = std::chrono::steady_clock;

  /// Pauses a countdown for as long as this object lives.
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

  /// Replaces the time that was left. Zero turns the timer off.
  void start(Clock::duration length);
  /// Stops the timer, and returns the time that was left.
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
