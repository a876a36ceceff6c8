#pragma once

#include <map>
#include <mutex>

#include "confinement/rights.hpp"
#include "linux/mount_plan.hpp"

namespace galley::sandbox {

/// Decides which socket files a command may connect to: those in the session's own folders, and
/// those whose exact path the user has made writable. Any thread may use it.
class ReachableSockets {
 public:
  /// `rights` are those of a command under Landlock.
  ReachableSockets(const LaunchContext& context, const Rights& rights)
      : context_(context), rights_(rights) {}

  /// Under bubblewrap a command can give a folder another path, so its mount is judged instead.
  /// Call this with its process 1, before anything untrusted has run.
  void record_mounts(int pid, const MountPlan& plan);

  /// `file` is open as the command sees it.
  bool includes(const Fd& file) const;

 private:
  bool is_on_own_mount(const Fd& file) const;
  bool is_at_own_path(const std::string& path) const;

  const LaunchContext& context_;
  const Rights& rights_;
  mutable std::mutex mutex_;
  Fd root_;
  /// The mounts stay open, so that no other can get the same id.
  std::map<std::uint64_t, Fd> own_mounts_;
};

}  // namespace galley::sandbox
