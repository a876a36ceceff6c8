#pragma once

#include <stdexcept>

namespace galley {

/// While one exists, its thread must not wait for a user, a model or a process. Code that waits
/// calls `check` first, so a mistake fails every time and not just under contention.
class NoBlockingScope {
 public:
  NoBlockingScope() {
    check();
    is_active = true;
  }
  ~NoBlockingScope() { is_active = false; }
  NoBlockingScope(const NoBlockingScope&) = delete;
  NoBlockingScope& operator=(const NoBlockingScope&) = delete;

  static void check() {
    if (is_active) throw std::logic_error("a bug in Galley: waiting with the workspace locked");
  }

 private:
  static inline thread_local bool is_active = false;
};

}  // namespace galley
