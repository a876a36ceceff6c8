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

  /// Takes whether a launcher has started where bubblewrap alone does.
  void note_start(bool has_started) { failed_starts_ = has_started ? 0 : failed_starts_ + 1; }

  /// The system lets bubblewrap make namespaces, but not a launcher inside it, as AppArmor may. One
  /// failure does not show that, since it may come from a passing lack of memory or processes.
  bool is_refused() const { return failed_starts_ >= failed_start_limit; }

 private:
  /// This is enough for commands that write, commands that only read, and searches.
  static constexpr size_t idle_limit = 3;
  static constexpr int failed_start_limit = 3;

  std::atomic<int> failed_starts_ = 0;
  std::mutex mutex_;
  std::list<Launcher> idle_;
};

}  // namespace galley::sandbox
