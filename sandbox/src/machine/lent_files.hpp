#pragma once

#include <mutex>

#include "galley/sandbox/environment.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// Commands find the lent programs below this folder, in `bin`.
inline constexpr const char* lent_tools_mount_point = "/.galley/tools";
/// This file in that folder lets apt work for a root that has no capabilities.
inline constexpr const char* apt_settings_name = "apt.conf";

/// Copies of single files of this computer, in a folder that a machine can read. Only folders can
/// be shared, and a file's own folder may hold anything. Any thread may use it.
class LentFiles {
 public:
  explicit LentFiles(const std::string& folder) : tree_(Tree::create(folder)) {}

  const std::string& folder() const { return tree_.path(); }
  /// Returns the path of an up-to-date copy.
  std::string lend(const std::string& path);
  /// Returns a folder with this computer's `bash` and `rg`, and the libraries that they need.
  /// Galley's own tools run these, and many images lack them.
  std::string lend_tools(const Environment& environment);

 private:
  void copy_file(const std::string& path, const std::string& copy) const;
  void lend_program(const std::string& name, const Environment& environment) const;

  Tree tree_;
  std::mutex mutex_;
  bool has_lent_tools_ = false;
};

}  // namespace galley::sandbox
