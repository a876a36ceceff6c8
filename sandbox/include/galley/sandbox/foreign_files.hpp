#pragma once

#include "galley/sandbox/draft_backend.hpp"

namespace galley::sandbox {

/// A back end that has to find the _foreign_ files and folders, whose owner or group is not the
/// user's own, before they can be changed in its views. Any thread may call it.
class ForeignFiles {
 public:
  virtual ~ForeignFiles() = default;

  /// Returns null for a draft that needs no such help: a mirror, or root's overlay.
  static const ForeignFiles* of(const DraftBackend& draft);

  /// Makes a path changeable, with the folders above it and `depth` levels below it. That costs one
  /// `stat` call for each. Returns whether any of them was not changeable before.
  virtual bool make_changeable(const Place& place, int depth) const = 0;
  /// Does the same for every path of every layer.
  virtual bool make_all_changeable() const = 0;
  /// Whether `make_all_changeable` has run.
  virtual bool has_searched() const = 0;
};

}  // namespace galley::sandbox
