#pragma once

#include <optional>
#include <vector>

#include "galley/sandbox/fd.hpp"

namespace galley::sandbox {

/// Hears from the system when files are used. Where that cannot be had, as on a network share or
/// once the user's watches have run out, it refuses the watch, and the caller has to look itself.
class Watcher {
 public:
  using Id = int;

  struct Event {
    Id watch = 0;
    bool is_read = false;
  };

  struct Events {
    std::vector<Event> in_order;
    /// The system has dropped some events.
    bool has_overflowed = false;
  };

  Watcher();

  /// Turns readable when events wait. It is -1 if nothing can be watched.
  int fd() const { return fd_.get(); }
  /// Reports changes to a folder's own names and files. A folder keeps its id when it moves.
  std::optional<Id> watch_folder(const Fd& folder) const;
  /// Reports reads of a file, and changes to it.
  std::optional<Id> watch_file(const Fd& folder, const std::string& name) const;
  void remove(Id watch) const;
  /// Never waits.
  Events take_events() const;

 private:
  Fd fd_;
};

/// Opens a path, without following a link, so that an overlay keeps showing the same file there.
/// The result is invalid if that fails.
Fd hold_path(const Fd& folder, const std::string& name);

/// Returns a text that changes whenever the machine restarts.
std::string boot_id();

}  // namespace galley::sandbox
