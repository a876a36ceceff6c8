#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "galley/sandbox/file_watches.hpp"
#include "mirror/watched_side.hpp"

namespace galley::sandbox {

/// Finds the paths on either side of a mirror that have changed since they were copied. It looks at
/// every path, until it is told to watch. One thread at a time may call it, except where noted.
class ChangeFinder {
 public:
  ChangeFinder(Manifest& manifest, const RealFiles& real_files, const Tree& copy);

  /// These two look below a folder. For a new folder they return only that, not its content.
  std::set<std::string> changed_real_files(const std::string& folder);
  /// The folder's parents must be unlocked.
  std::set<std::string> changed_copies(const std::string& folder);
  /// Returns the paths of the copy at or below which something may have been written since the last
  /// call, or nothing if only a look at every path can tell.
  std::optional<std::set<std::string>> take_touched(const std::vector<std::string>& tops);

  /// Starts to rely on events, unless the mirror is so small that looking at all of it costs
  /// little.
  void watch_if_large();
  void stop_watching();

  /// These implement the `DraftBackend` methods of the same names. Any thread may call the last
  /// two.
  void distrust_events();
  void note_outdated(const std::string& path);
  void note_held(const std::string& path);
  void note_unheard_write() { has_unheard_write_ = true; }
  void expect_unheard_writes() { expects_unheard_writes_ = true; }

 private:
  void heed_unheard_writes();
  void heed_silent_saves();

  const Manifest& manifest_;
  const RealFiles& real_files_;
  const Tree& copy_;
  MirrorSide real_side_;
  MirrorSide copy_side_;
  std::optional<WatchedSide> watched_real_;
  std::optional<WatchedSide> watched_copy_;
  std::optional<FileWatches> real_file_watches_;
  /// These folders may hold files that `real_file_watches_` has yet to be offered. They are sorted
  /// by `FileWatches::rank_of`.
  std::set<std::pair<size_t, std::string>> relisted_;
  std::atomic<bool> has_unheard_write_ = false;
  std::atomic<bool> expects_unheard_writes_ = false;
};

}  // namespace galley::sandbox
