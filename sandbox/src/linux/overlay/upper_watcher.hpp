#pragma once

#include <map>
#include <optional>
#include <set>

#include "counted_watch.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/watcher.hpp"

namespace galley::sandbox {

/// Hears what is written in a draft's upper layers, for `DraftBackend::take_touched`.
///
/// Files have watches of their own, because their folder hears nothing of a write through another
/// hard link. Nor does it hear of a write to a file that the overlay has copied up since its last
/// refresh, which it still knows by a temporary name.
class UpperWatcher {
 public:
  /// `stat` describes the place in `upper`. It does nothing before the first `take_touched`.
  void watch(const ReadOnlyTree& upper, const Place& place, const Stat& stat);
  std::optional<Touched> take_touched();

 private:
  struct Watched {
    std::uint64_t inode = 0;
    bool is_folder = false;
    /// A file may have several names.
    std::set<Place> places;
    CountedWatch counted;
  };

  std::optional<Watcher::Id> add_watch(const ReadOnlyTree& upper, const std::string& path,
                                       bool is_folder) const;
  void add_event(const Watcher::Event& event, Touched& touched);

  std::optional<Watcher> watcher_;
  std::map<Watcher::Id, Watched> watched_;
  std::map<std::uint64_t, Watcher::Id> by_inode_;
  /// Something has had to go without a watch since the last `take_touched`.
  bool has_gap_ = false;
};

}  // namespace galley::sandbox
