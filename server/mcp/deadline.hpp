#pragma once

#include <atomic>
#include <stop_token>

#include "base/countdown.hpp"

namespace galley::mcp {

/// Owns a stop token that fires when another does, or when time is up. Any thread may call it.
class Deadline {
 public:
  Deadline(const std::stop_token& stop, std::chrono::seconds length)
      : link_(stop, [this] { end(); }) {
    countdown_.start(length);
  }

  std::stop_token token() const { return source_.get_token(); }
  bool has_passed() const { return has_passed_; }
  void end() { source_.request_stop(); }

 private:
  std::stop_source source_;
  std::atomic<bool> has_passed_ = false;
  std::stop_callback<std::function<void()>> link_;
  Countdown countdown_{[this] {
    has_passed_ = true;
    end();
  }};
};

}  // namespace galley::mcp
