#pragma once

#include "linux/launcher/messages.hpp"

namespace galley::sandbox::executor {

/// Gives a resident launcher's command what bubblewrap would have given it alone. It runs in that
/// command's process 1, which is in its own PID, mount and IPC namespaces already.
class CommandIsolation {
 public:
  /// Mounts the command's own /proc, terminals and shared memory, before the command is known.
  explicit CommandIsolation(const launcher::Setup& setup);

  /// Mounts the covers, and then gives up the launcher's rights for good.
  void finish(const std::vector<Binding>& covers) const;

 private:
  bool is_root() const { return user_ == 0; }
  void mount_own_processes() const;
  void leave_owning_namespace() const;
  void drop_capabilities() const;

  std::uint64_t user_;
  std::uint64_t group_;
};

}  // namespace galley::sandbox::executor
