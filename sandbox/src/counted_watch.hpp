#pragma once

#include <atomic>
#include <cstddef>

#include "galley/sandbox/watcher.hpp"

namespace galley::sandbox {

/// Counts one watch that only saves time, for as long as it lives. All drafts of a process have one
/// limit together, so that many sessions or attempts leave watches for the user's editor.
class CountedWatch {
 public:
  CountedWatch() { ++count_; }
  ~CountedWatch() { --count_; }
  CountedWatch(const CountedWatch&) = delete;
  CountedWatch& operator=(const CountedWatch&) = delete;

  static bool has_room() {
    // A draft watches both the real files and its own.
    static const size_t limit = 2 * Watcher::share_of_watches();
    return count_ < limit;
  }

 private:
  static inline std::atomic<size_t> count_ = 0;
};

}  // namespace galley::sandbox
