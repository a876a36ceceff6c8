#pragma once

#include <cstdint>
#include <optional>

#include "galley/sandbox/fd.hpp"

/// Passes descriptors from a forked process to its parent, and names open files through /proc.
namespace galley::sandbox {

struct FdChannel {
  Fd ours;
  Fd theirs;

  static FdChannel open();
};

/// A descriptor, or the `errno` of the failure to get it.
struct FdMessage {
  int failure = 0;
  Fd fd;
};

/// Sends `errno` in place of an invalid descriptor. It makes system calls only.
void send_fd(int socket, const Fd& result);
FdMessage receive_fd(const Fd& socket);

/// Returns an open file's path, as seen in the mount namespace in which it was opened.
std::string location_of(const Fd& file);
/// Returns a path in /proc that leads to an open file, for calls that take no descriptor.
std::string path_through(const Fd& file);
/// Returns the id of the mount through which a file was opened.
std::optional<std::uint64_t> mount_id_of(const Fd& file);

}  // namespace galley::sandbox
