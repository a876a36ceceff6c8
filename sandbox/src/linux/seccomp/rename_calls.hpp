#pragma once

#include "linux/mount_plan.hpp"
#include "linux/seccomp/pending_syscall.hpp"

namespace galley::sandbox {

/// The system calls that rename.
enum class RenameCall : std::uint8_t { rename, renameat, renameat2 };

std::optional<RenameCall> rename_call_named(std::string_view name);

/// Lets a command rename a folder in an overlay, which would fail with EXDEV. It only prepares the
/// folder. The kernel then makes the call as the command, and so applies all of its restrictions.
class FolderRenames {
 public:
  FolderRenames(const DraftBackend& draft, const MountPlan& plan);

  /// Whether the command can write any overlay.
  bool is_needed() const { return !writable_views_.empty(); }

  /// Does nothing unless the call would rename such a folder.
  void prepare(const PendingSyscall& pending, RenameCall form) const;

 private:
  struct Operand;

  void prepare_folder(const PendingSyscall& pending, const Operand& folder) const;

  std::vector<Binding> bindings_;
  /// These are the sources of the bindings that are writable overlays.
  std::set<std::string> writable_views_;
};

}  // namespace galley::sandbox
