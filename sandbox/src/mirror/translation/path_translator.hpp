#pragma once

#include <memory>
#include <mutex>

#include "confinement/relocation.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// Knows which folders' paths a mirror's files are translated for, and keeps that on the disk. It
/// makes the trees through which those files hold real paths. Any thread may use it.
class PathTranslator {
 public:
  /// `storage` is the mirror's own folder, and `prefix` the one that holds its copy.
  PathTranslator(const std::string& storage, const std::string& prefix);

  /// It has no folders while the mirror is an exact copy.
  std::shared_ptr<const Relocation> relocation() const;
  /// Changes the folders and calls `convert` for the present files, unless that has been done.
  /// `home` is null unless commands find a private home at its own path.
  void set_folders(const std::vector<std::string>& folders, const PrivateHome* home,
                   const std::function<void()>& convert);

  /// Opens a folder of the copy, whose real path is `/` and `folder`. This must outlive the result.
  Tree open_view(const Tree& copy, const std::string& folder) const;
  /// Returns a file that has no name, on the mirror's file system.
  Fd scratch_file() const;

 private:
  Tree storage_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Relocation> relocation_;
};

}  // namespace galley::sandbox
