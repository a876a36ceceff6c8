#pragma once

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {

/// Names what one overlay keeps in its folder of the draft's storage.
struct OverlayFolders {
  std::string top;

  /// Finds the folders from the path at which the overlay is mounted.
  static OverlayFolders around(std::string_view view) { return {std::string(parent_of(view))}; }

  std::string upper() const { return join(top, "upper"); }
  std::string work() const { return join(top, "work"); }
  std::string view() const { return join(top, "view"); }
  /// This is the layer of `OwnedCopies`.
  std::string copies() const { return join(top, "copies"); }
  /// This file exists while `make_renamable` works.
  std::string rename_log() const { return join(top, "rename-log"); }
};

}  // namespace galley::sandbox
