#pragma once

#include <sys/stat.h>

#include <map>
#include <mutex>

#include "galley/sandbox/tree.hpp"
#include "linux/overlay/overlay_folders.hpp"

namespace galley::sandbox {

/// An ordinary user's overlay cannot copy up a _foreign_ file or folder, whose owner or group is
/// not the user's own: it fails with EOVERFLOW. This class keeps copies of them that are the
/// user's, in a lower layer above the real one. The overlay copies those up instead, and the upper
/// layer still holds only changes. Any thread may use it.
class OwnedCopies {
 public:
  /// `hidden` are absolute paths, which are never copied.
  OwnedCopies(const OverlayFolders& overlay, const std::string& real_path,
              std::vector<std::string> hidden);

  /// Copies what is foreign at `path`, above it and down to `depth` levels below it. Returns
  /// whether there was anything new, which shows once the overlay is refreshed.
  bool add(const std::string& path, int depth);
  /// Brings the copies up to date with the real files. Returns whether any was outdated.
  bool update();

 private:
  void adopt_folders(const std::string& folder);
  void visit_path(const std::string& path, int depth);
  void visit(const Fd& parent, const std::string& path, int depth);
  bool should_copy(const Fd& parent, const std::string& path, const struct stat& info) const;
  void copy(const std::string& path);
  void copy_content(const std::string& path, const Stat& real) const;
  void match_folder(const std::string& path) const;
  void drop(const std::string& path);

  ReadOnlyTree real_;
  Tree storage_;
  Tree copies_;
  std::vector<std::string> hidden_;
  std::mutex mutex_;
  /// Says how the real side of each copy looked when it was made.
  std::map<std::string, Stat> copied_;
  std::uint64_t bytes_ = 0;
};

}  // namespace galley::sandbox
