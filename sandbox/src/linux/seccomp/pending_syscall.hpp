#pragma once

#include <linux/seccomp.h>

#include <cstdint>

#include "linux/descriptors.hpp"

namespace galley::sandbox {

/// A system call in which a command's thread is blocked until the supervisor answers. Its methods
/// return copies, which the command cannot change between a check and its use. They throw the
/// `std::system_error` that the call should fail with. Only the answering thread uses it.
class PendingSyscall {
 public:
  PendingSyscall(const Fd& listener, const seccomp_notif& call);

  /// Throws if the thread has been killed since, so that long work for it can stop.
  void require_waiting() const;
  /// Throws if a signal waits for the thread, as the call would have ended for it in the kernel.
  void require_no_signal() const;

  int number() const { return call_.data.nr; }
  std::uint64_t argument(size_t index) const { return call_.data.args[index]; }
  int integer(size_t index) const { return static_cast<int>(argument(index)); }

  /// These two copy the memory that an argument points to.
  std::string bytes(size_t index, size_t size) const;
  std::string text(size_t index) const;

  /// Duplicates the command's socket whose descriptor is in an argument.
  Fd socket(size_t index) const;
  /// Duplicates a descriptor into the command, and returns its number there.
  int give(const Fd& file, bool closes_on_exec) const;
  /// Opens a path as the command sees it, with O_PATH. An empty path means `folder` itself.
  Fd resolve(int folder, std::string path, bool follows_link) const;

 private:
  std::string read_memory(std::uint64_t address, size_t limit) const;
  Fd open_pidfd() const;
  Fd open_own(const std::string& name, int flags) const;

  const Fd& listener_;
  const seccomp_notif& call_;
  /// This is the thread's folder in /proc, which stays valid even if its id is reused.
  Fd folder_;
};

/// Reads a number such as `PPid` from /proc/PID/status. Returns 0 if the process has gone.
int status_field(int pid, std::string_view name);

/// Throws `errno` unless the call has worked.
void require_success(bool has_worked);
[[noreturn]] void fail_call(int code);

}  // namespace galley::sandbox
