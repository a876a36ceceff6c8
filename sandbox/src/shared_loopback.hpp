#pragma once

#include <mutex>
#include <set>

#include "galley/sandbox/hosts.hpp"

namespace galley::sandbox {

/// What commands may reach on this machine's loopback, where they have none of their own. Any
/// thread may use it.
class SharedLoopback {
 public:
  std::vector<Port> open_ports() const {
    const std::lock_guard lock(mutex_);
    return open_ports_;
  }
  void set_open_ports(std::vector<Port> ports) {
    const std::lock_guard lock(mutex_);
    open_ports_ = std::move(ports);
  }

  /// A socket on which a command listens, by its inode.
  void add_listener(std::uint64_t inode) {
    const std::lock_guard lock(mutex_);
    listeners_.insert(inode);
  }
  bool has_listener(std::uint64_t inode) const {
    const std::lock_guard lock(mutex_);
    return listeners_.contains(inode);
  }
  void forget_listeners() {
    const std::lock_guard lock(mutex_);
    listeners_.clear();
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Port> open_ports_;
  std::set<std::uint64_t> listeners_;
};

}  // namespace galley::sandbox
