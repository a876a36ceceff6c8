#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace galley::sandbox {

/// What running commands are using. Paths are absolute.
struct OpenPaths {
  /// Open files, mapped files, working folders and mount points.
  std::set<std::string> open;
  /// These of the files are open or mapped for writing.
  std::set<std::string> written;
  /// The files and folders that have an inotify watch, which the kernel lists only by number.
  std::set<std::uint64_t> watched_inodes;
};

}  // namespace galley::sandbox
