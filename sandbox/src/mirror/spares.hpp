#pragma once

#include "mirror/mirror.hpp"

namespace galley::sandbox {

/// Keeps one copy of each folder between sessions. So a stored draft takes only the space of its
/// changes, and the next session copies only what the user has changed since.
class Spares {
 public:
  Spares(std::string folder, const Originals& originals)
      : folder_(std::move(folder)), originals_(originals) {}

  /// Moves the spare of a folder, if there is one, into a mirror that keeps its files in `storage`.
  void take(const std::string& top, Mirror& mirror, const Tree& storage) const;
  /// Makes what a mirror does not hold the folder's spare.
  void keep(const std::string& top, Mirror& mirror, const Tree& storage) const;

 private:
  void remove_old() const;

  std::string folder_;
  const Originals& originals_;
};

}  // namespace galley::sandbox
