#pragma once

#include <linux/seccomp.h>

#include <cstdint>

#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {

/// A thread that waits in a system call. All that it returns is a copy, which the command cannot
/// change between a check and its use. Failures are thrown as the `std::system_error` that the call
/// should fail with.
class Caller {
 public:
  Caller(const Fd& listener, const seccomp_notif& call);

  int number() const { return call_.data.nr; }
  std::uint64_t argument(size_t index) const { return call_.data.args[index]; }
  int integer(size_t index) const { return static_cast<int>(argument(index)); }

  /// Of the memory that an argument points to.
  std::string bytes(size_t index, size_t size) const;
  std::string text(size_t index) const;

  /// The same open socket as the descriptor in an argument.
  Fd socket(size_t index) const;
  /// Opens a path as the caller sees it, with O_PATH. An empty one is `folder` itself.
  Fd resolve(int folder, std::string path, bool follows_link) const;

 private:
  std::string read_memory(std::uint64_t address, size_t limit) const;
  Fd open_own(const std::string& name, int flags) const;

  const seccomp_notif& call_;
  /// In /proc. It stays this thread's, whoever gets its id later.
  Fd folder_;
};

/// Where an open file is, among the mounts that it was opened in.
std::string location_of(const Fd& file);
/// A path that leads to an open file, for calls that take no descriptor.
std::string path_through(const Fd& file);
/// A number in /proc/PID/status, such as `PPid`. Zero if the process has gone.
int status_field(int pid, std::string_view name);

/// Throws `errno` unless the call has worked.
void require_success(bool has_worked);
[[noreturn]] void fail_call(int code);

}  // namespace galley::sandbox
