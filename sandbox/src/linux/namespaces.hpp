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
};

struct OverlayMount {
  /// Why the mount failed, as an `errno`, or 0.
  int failure = 0;
  Fd top;
  /// Reconfiguring through this drops what the mount remembers of its layers.
  Fd control;

  void refresh() const;
};

/// A user, mount and network namespace with overlays in it. Descriptors alone keep them alive, so
/// no process has to stay, and nothing is left however Galley ends.
struct Namespaces {
  Fd user;
  Fd mount;
  Fd network;
  /// In the order of the specs.
  std::vector<OverlayMount> overlays;

  static Namespaces create(const std::vector<OverlaySpec>& specs);
};

/// Moves a freshly forked process into the namespaces, except those of -1. False leaves
/// `errno` set.
bool enter(const NamespaceFds& namespaces);

}  // namespace galley::sandbox
