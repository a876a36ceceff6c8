#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace galley::rpc {

/// Hands work from the thread that reads messages to the one that handles them, in order.
class Inbox {
 public:
  /// Blocks while it is full, so that a flood of requests cannot fill memory.
  void put(std::function<void()> work, size_t bytes = 0) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return waiting_.size() < capacity && bytes_ < byte_capacity; });
    waiting_.push_back({std::move(work), bytes});
    bytes_ += bytes;
    changed_.notify_all();
  }

  std::function<void()> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !waiting_.empty(); });
    std::function<void()> work = std::move(waiting_.front().work);
    bytes_ -= waiting_.front().bytes;
    waiting_.pop_front();
    changed_.notify_all();
    return work;
  }

 private:
  static constexpr size_t capacity = 256;
  static constexpr size_t byte_capacity = size_t{16} << 20;

  struct Message {
    std::function<void()> work;
    size_t bytes = 0;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Message> waiting_;
  size_t bytes_ = 0;
};

}  // namespace galley::rpc
