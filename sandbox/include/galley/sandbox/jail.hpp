#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "galley/sandbox/draft_backend.hpp"

namespace galley::sandbox {

enum class Intent : std::uint8_t { read, write };

/// Turns places into the paths that users and models know them by.
class PathNames {
 public:
  PathNames(std::vector<Layer> layers, std::vector<std::string> roots)
      : layers_(std::move(layers)), roots_(std::move(roots)) {}

  const std::vector<Layer>& layers() const { return layers_; }
  const std::vector<std::string>& roots() const { return roots_; }
  std::string absolute(const Place& place) const;
  /// Returns a path that resolves to `place`: relative in the first root, and absolute elsewhere.
  std::string display(const Place& place) const;

 private:
  std::vector<Layer> layers_;
  std::vector<std::string> roots_;
};

/// Resolves a file tool's path to a place in the draft, and refuses any path outside the roots. The
/// result has no links in it and `Tree` follows none, so a link that is swapped in later makes the
/// call fail rather than escape. It never changes, so any thread may use it.
class Jail : public PathNames {
 public:
  Jail(const DraftBackend& draft, std::vector<std::string> roots, std::vector<std::string> hidden);

  /// Relative paths start at the first root. Throws if the path is outside, protected or hidden.
  Place resolve(const std::string& path, Intent intent) const;

  const std::vector<std::string>& hidden() const { return hidden_; }

 private:
  std::optional<Place> locate(const std::string& absolute_path) const;
  std::optional<std::string> link_target(const std::string& absolute_path) const;
  std::string follow(const std::string& path, Intent intent) const;
  void check_step(const std::string& absolute_path, Intent intent) const;

  const DraftBackend& draft_;
  std::vector<std::string> hidden_;
};

}  // namespace galley::sandbox
