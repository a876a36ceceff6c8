#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "linux/mount_plan.hpp"

namespace galley::sandbox {

/// Tells whether a launcher's mounts still show what new ones would. They do not once the machine's
/// mounts have changed, or once a source or a mount point has been removed, moved or replaced.
class ViewStamp {
 public:
  /// Call it before bubblewrap starts, so that a change during its work counts too.
  explicit ViewStamp(const MountPlan& plan);

  /// Call it with a process in the finished view, before any command has run there.
  void record_view(int pid, const MountPlan& plan);
  /// Call it with bubblewrap's own process. Its program and libraries stay in their overlay's
  /// cache, so a command could otherwise get the old C library after an upgrade.
  void record_mapped_files(int pid);
  /// Once this has returned false, its later answers mean nothing.
  bool is_current() const;

 private:
  /// A mount keeps its inode in use, so no other file can get that number.
  struct Identity {
    std::uint64_t mount = 0;
    std::uint64_t inode = 0;
    /// An overlay remembers the permissions of its top folder.
    std::uint32_t mode = 0;
    std::uint32_t owner = 0;
    std::uint32_t group = 0;

    /// All fields are zero if there is nothing at the path.
    static Identity at(int folder, const std::string& path);
    bool operator==(const Identity&) const = default;
  };

  Fd mount_table_;
  std::map<std::string, Identity> on_host_;
  Fd root_;
  /// These paths are relative to `root_`.
  std::map<std::string, Identity> in_view_;
};

}  // namespace galley::sandbox
