#pragma once

#include <mutex>
#include <set>
#include <stop_token>

#include "confinement/host_view.hpp"
#include "confinement/launcher_pool.hpp"
#include "galley/sandbox/command.hpp"
#include "galley/sandbox/draft_backend.hpp"

namespace galley::sandbox {

/// Bubblewrap shows `Exclusive::folder` here. Its real path lies in the home folder that commands
/// share, where another command could put a folder of its own in the way.
inline constexpr const char* exclusive_folder_mount_point = "/run/galley-agent";

/// Records which ports commands may connect to, where they have no network namespace and so share
/// this machine's loopback. Any thread may use it.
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

  /// Records the inode of a socket on which one of the sandbox's commands listens.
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

/// Receives a started command's process id, and the paths that are mounted for it.
using StartListener = std::function<void(int pid, std::vector<std::string> mounted)>;

/// What a confiner needs to know of the sandbox to start one command.
struct LaunchContext {
  const DraftBackend& draft;
  /// The policy includes this command's own environment, hosts, ports and writable paths.
  Policy policy;
  HostView view;
  SharedLoopback& loopback;
  /// Commands find each view at its `view_path`, not in the real folder's place.
  bool is_relocated = false;
  StartListener on_start;
  /// The command is relocated, and can read the real files too, since it gets their paths as they
  /// are.
  bool reads_real_files = false;
  /// If this is null, no launcher outlasts its command.
  LauncherPool* launchers = nullptr;

  bool has_namespaces() const { return draft.namespaces().user >= 0; }
};

}  // namespace galley::sandbox
