#pragma once

#include "confinement/rights.hpp"
#include "linux/seccomp/pending_syscall.hpp"

namespace galley::sandbox {

/// Under Landlock, a socket is judged by its path, so none may leave a writable folder that other
/// programs share. Landlock therefore refuses every rename and link between folders there, and this
/// carries out those that stay in such folders. The rest fail with EXDEV, as between two mounts.
class WritableFolderMoves {
 public:
  WritableFolderMoves(const LaunchContext& context, const Rights& rights);

  bool is_needed() const { return !folders_.empty(); }
  /// Takes a call that renames or links. Returns false if the kernel should make it.
  bool carry_out(const PendingSyscall& pending, std::string_view call) const;

 private:
  bool may_change(const Fd& folder) const;

  const Rights& rights_;
  std::vector<std::string> folders_;
};

}  // namespace galley::sandbox
