#pragma once

#include <optional>
#include <string>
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
    /// This is the name in a watched folder, or empty for the watched file or folder itself.
    std::string name;
    /// The name has been made, removed or renamed, so another file may have it now.
    bool is_name_change = false;
    /// The watched file is gone, and its watch with it.
    bool ends_watch = false;
    bool is_opening = false;
    /// The file has been closed by a process that could only read it.
    bool ends_reading = false;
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
  /// Reports changes to a file, by whichever of its names they are made.
  std::optional<Id> watch_writes(const Fd& folder, const std::string& name) const;
  /// Like `watch_writes`, and also reports when the file is opened or closed.
  std::optional<Id> watch_openings(const Fd& folder, const std::string& name) const;
  void remove(Id watch) const;
  /// Never waits.
  Events take_events() const;

  /// Returns how many watches a caller may spend only to save time. The user's editor and dev
  /// servers need the rest.
  static size_t share_of_watches();

 private:
  Fd fd_;
};

/// Opens a path, without following a link, so that an overlay keeps showing the same file there.
/// The result is invalid if that fails.
Fd hold_path(const Fd& folder, const std::string& name);

/// Returns a text that changes whenever the machine restarts.
std::string boot_id();

}  // namespace galley::sandbox
