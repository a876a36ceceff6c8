#pragma once

#include "linux/mount_plan.hpp"

namespace galley::sandbox {

/// Whether a binding shows what belongs to the session, where no other program makes a socket.
bool is_private(const Binding& binding, const LaunchContext& context);

/// Cuts a command off from the sockets and FIFOs in the host's folders that bubblewrap shows it. A
/// read-only mount would not. An overlay has inodes of its own, on which no other program listens,
/// whenever and however that program binds its socket.
class HostFolderOverlays {
 public:
  HostFolderOverlays(const LaunchContext& context, const Command& command, const MountPlan& plan);

  /// Runs between fork and exec, in the session's namespaces. Returns false if a socket may still
  /// be reachable, so that each `connect` has to be checked. Unless `control_socket` is -1, it gets
  /// one message for each folder, with the descriptor for `refresh_read_only_overlay`.
  bool mount(int control_socket) const;
  const std::vector<std::string>& folders() const { return folders_; }

  bool operator==(const HostFolderOverlays&) const = default;

 private:
  void add(const std::string& folder);

  std::vector<std::string> folders_;
  bool covers_all_ = true;
};

}  // namespace galley::sandbox
