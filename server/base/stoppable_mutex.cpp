#include "base/stoppable_mutex.hpp"

#include "base/blocking.hpp"
#include "galley/sandbox/error.hpp"

namespace galley {

StoppableMutex::Lock::Lock(StoppableMutex& mutex, Sharing sharing, const std::stop_token& stop)
    : mutex_(mutex) {
  NoBlockingScope::check();
  const auto is_free = [&] {
    return mutex.holders_ == 0 || (sharing == Sharing::shared && mutex.sharing_ == sharing);
  };
  std::unique_lock lock(mutex.state_mutex_);
  had_to_wait_ = !is_free();
  if (!mutex.released_.wait(lock, stop, is_free))
    throw Error("Not run: it was stopped while it waited for another agent's call.");
  earlier_locks_ = mutex.total_locks_++ - mutex.holders_++;
  mutex.sharing_ = sharing;
}

bool StoppableMutex::Lock::has_overlapped() const {
  const std::lock_guard lock(mutex_.state_mutex_);
  return mutex_.total_locks_ > earlier_locks_ + 1;
}

StoppableMutex::Lock::~Lock() {
  const std::lock_guard lock(mutex_.state_mutex_);
  --mutex_.holders_;
  mutex_.released_.notify_all();
}

}  // namespace galley
