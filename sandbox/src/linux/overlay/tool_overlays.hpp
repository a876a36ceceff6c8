#pragma once

#include <map>
#include <memory>

#include "galley/sandbox/private_home.hpp"

namespace galley::sandbox {

/// Looks after the folders in which a private home keeps its writes to the user's toolchains and
/// caches, for as long as those are mounted.
class ToolOverlays {
 public:
  explicit ToolOverlays(std::shared_ptr<const PrivateHome> home);
  ~ToolOverlays();
  ToolOverlays(const ToolOverlays&) = delete;
  ToolOverlays& operator=(const ToolOverlays&) = delete;

  const Tree& storage() const { return storage_; }
  /// Maps each real folder to the name of its overlay's folder in `storage`.
  const std::map<std::string, std::string>& names() const { return names_; }

 private:
  void discard_after_power_loss() const;

  std::shared_ptr<const PrivateHome> home_;
  Tree storage_;
  std::map<std::string, std::string> names_;
};

}  // namespace galley::sandbox
