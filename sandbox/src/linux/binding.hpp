#pragma once

#include <string>

namespace galley::sandbox {

/// One mount. Without a `source`, it is an empty folder that cannot be read.
struct Binding {
  std::string source;
  std::string target;
  bool writable = false;
  /// The target is a file or a folder that an earlier binding shows, and that this one restricts.
  bool is_cover = false;

  bool operator==(const Binding&) const = default;
};

/// Makes the mount in this process's namespace, and follows no link in either path. It makes system
/// calls only, and false leaves `errno` set.
bool mount_without_links(const Binding& binding);

/// Whether the kernel has the calls that `mount_without_links` needs, which came with Linux 5.12.
bool can_mount_without_links();

}  // namespace galley::sandbox
