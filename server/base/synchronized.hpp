#pragma once

#include <functional>
#include <mutex>

namespace galley {

/// A value that any thread may use, because it can only be reached with its mutex held.
template <typename Value>
class Synchronized {
 public:
  explicit Synchronized(Value value = {}) : value_(std::move(value)) {}

  Value get() const { return read(std::identity()); }
  /// Returns a copy of the result, so that no reference outlives the lock. `reader` may be a
  /// pointer to a member.
  auto read(const auto& reader) const {
    const std::lock_guard lock(mutex_);
    return std::invoke(reader, value_);
  }
  auto update(const auto& writer) {
    const std::lock_guard lock(mutex_);
    return writer(value_);
  }

 private:
  mutable std::mutex mutex_;
  Value value_;
};

}  // namespace galley
