#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace galley {

/// A shared mutex that may be held for long, because a stop request ends the wait for it.
class StoppableMutex {
 public:
  enum class Sharing : std::uint8_t { shared, exclusive };

  class Lock {
   public:
    /// Throws if `stop` is requested while it waits.
    Lock(StoppableMutex& mutex, Sharing sharing, const std::stop_token& stop);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

    bool had_to_wait() const { return had_to_wait_; }
    /// Whether any other holder has shared the mutex with this one.
    bool has_overlapped() const;

   private:
    StoppableMutex& mutex_;
    bool had_to_wait_ = false;
    /// How many locks had come and gone before this one.
    size_t earlier_locks_ = 0;
  };

 private:
  std::mutex state_mutex_;
  std::condition_variable_any released_;
  size_t holders_ = 0;
  size_t total_locks_ = 0;
  Sharing sharing_ = Sharing::shared;
};

}  // namespace galley
