#pragma once

#include "mirror/mirror.hpp"

namespace galley::sandbox {

/// Keeps one mirror of each folder between sessions, so that a stored draft takes only the space of
/// its changes and the next session copies only what is new. Processes share it by atomic renames.
class CopyCache {
 public:
  CopyCache(std::string folder, const RealFiles& real_files)
      : folder_(std::move(folder)), real_files_(real_files) {}

  /// Moves the cached copy of `top`, if any, into a mirror whose draft's folder is `storage`.
  void take(const std::string& top, Mirror& mirror, const Tree& storage) const;
  /// Moves a mirror's unmodified files below `top` into the cache.
  void keep(const std::string& top, Mirror& mirror, const Tree& storage) const;

 private:
  void remove_old() const;

  std::string folder_;
  const RealFiles& real_files_;
};

}  // namespace galley::sandbox
