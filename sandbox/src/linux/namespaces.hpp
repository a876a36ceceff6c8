#pragma once

#include <string>
#include <vector>

#include "galley/sandbox/draft_backend.hpp"

namespace galley::sandbox {

struct OverlaySpec {
  std::string lower;
  std::string upper;
  std::string work;
  std::string target;
  /// If set, this is a second lower layer, above `lower`.
  std::string middle;
};

struct OverlayMount {
  /// This is the `errno` of a failed mount, or 0.
  int failure = 0;
  Fd top;
  /// Reconfiguring the mount through this descriptor drops its cache of the real files.
  Fd control;

  void refresh() const;
};

/// Returns the descriptor that reconfigures a mount. It makes system calls only.
Fd control_of_mount(const Fd& top);
/// Makes an overlay forget what it has looked up, except for what is in use.
bool refresh_read_only_overlay(const Fd& control);

/// A user, mount and network namespace with overlays in it. Descriptors alone keep them alive, so
/// no process has to stay, and nothing is left however Galley ends.
struct Namespaces {
  Fd user;
  Fd mount;
  Fd network;
  /// There is one mount for each spec, in the same order.
  std::vector<OverlayMount> overlays;

  static Namespaces create(const std::vector<OverlaySpec>& specs);
};

/// Moves a newly forked process into the namespaces that are not -1. False leaves `errno` set.
bool enter(const NamespaceFds& namespaces);

/// Does the job of a PID namespace where there is none. It runs between fork and exec, forks again
/// and returns in the child. The parent stays, adopts every orphan, and kills them all when the
/// child has exited or on SIGTERM. It then writes a byte to `report` if there were any, and exits
/// as the child did. False leaves `errno` set.
bool fork_under_reaper(int report);

}  // namespace galley::sandbox
