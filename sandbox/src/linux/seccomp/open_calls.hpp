#pragma once

#include <map>

#include "confinement/rights.hpp"
#include "linux/seccomp/pending_syscall.hpp"

namespace galley::sandbox {

/// Some tools read a file of settings in every folder above a project, and so, from a mirror, in
/// the real home folder. They fail on one that exists but cannot be read, and Landlock cannot make
/// it absent. So this answers its `open` with a file that has no settings. Landlock keeps the real
/// file closed, whatever happens here.
class OpensAboveMirror {
 public:
  OpensAboveMirror(const LaunchContext& context, const Rights& rights);

  bool is_needed() const { return !texts_.empty(); }
  /// Returns the descriptor that the command has been given, or nothing if the kernel should make
  /// the call.
  std::optional<std::int64_t> answer(const PendingSyscall& pending, bool is_openat) const;

 private:
  std::string temp_;
  /// Maps the path of each such file to the text that commands get.
  std::map<std::string, std::string_view> texts_;
};

}  // namespace galley::sandbox
