#include "base/countdown.hpp"

#include <algorithm>

namespace galley {

bool sleep_for(std::chrono::milliseconds length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
  return !stop.stop_requested();
}

Countdown::Countdown(std::function<void()> on_expiry)
    : on_expiry_(std::move(on_expiry)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Countdown::start(Clock::duration length) {
  const std::lock_guard lock(mutex_);
  deadline_ = length.count() > 0 ? std::optional(Clock::now() + length) : std::nullopt;
  changed_.notify_all();
}

Countdown::Clock::duration Countdown::pause() {
  const std::lock_guard lock(mutex_);
  if (!deadline_) return {};
  const Clock::duration left = std::max(*deadline_ - Clock::now(), Clock::duration(1));
  deadline_.reset();
  return left;
}

void Countdown::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const auto awaited = deadline_;
    const auto has_changed = [&] { return deadline_ != awaited; };
    if (!awaited) {
      changed_.wait(lock, stop, has_changed);
    } else if (!changed_.wait_until(lock, stop, *awaited, has_changed) && !stop.stop_requested()) {
      deadline_.reset();
      lock.unlock();
      on_expiry_();
      lock.lock();
    }
  }
}

}  // namespace galley
