#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace galley::sandbox {

/// Only Linux defines this class.
class LauncherProcess;

/// Keeps a sandbox's launchers between their commands. Any thread may use it. Ending a launcher
/// waits for its process, so each method lets that happen only once the mutex is free.
class LauncherPool {
 public:
  using Launcher = std::shared_ptr<LauncherProcess>;

  /// Removes and returns the most recently used launcher that `suits`, or null.
  Launcher take(const std::function<bool(const Launcher&)>& suits) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(idle_, suits);
    if (found == idle_.end()) return nullptr;
    Launcher launcher = std::move(*found);
    idle_.erase(found);
    return launcher;
  }

  void put(Launcher launcher) {
    std::list<Launcher> ended;
    const std::lock_guard lock(mutex_);
    idle_.push_front(std::move(launcher));
    if (idle_.size() > idle_limit) ended.splice(ended.end(), idle_, std::prev(idle_.end()));
  }

  void clear() {
    std::list<Launcher> ended;
    const std::lock_guard lock(mutex_);
    ended.swap(idle_);
  }

  /// The system lets bubblewrap make namespaces, but not a launcher inside it, as AppArmor may.
  std::atomic<bool> is_refused = false;

 private:
  /// This is enough for commands that write, commands that only read, and searches.
  static constexpr size_t idle_limit = 3;

  std::mutex mutex_;
  std::list<Launcher> idle_;
};

}  // namespace galley::sandbox
