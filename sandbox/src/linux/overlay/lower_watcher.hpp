#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "counted_watch.hpp"
#include "galley/sandbox/file_watches.hpp"
#include "galley/sandbox/roots.hpp"
#include "galley/sandbox/tree.hpp"
#include "galley/sandbox/watcher.hpp"

namespace galley::sandbox {

/// Tells `OverlayDraft` whether anything at all has changed in the real trees, so that it can keep
/// its caches until then. It watches every folder, ignored ones too, and every file with several
/// names, since the overlay also remembers a file's size and mode. Other files may get a
/// further name at any time, so it watches as many of them as `FileWatches` has room for.
class LowerWatcher {
 public:
  /// The trees must outlive the watcher.
  void add_tree(const ReadOnlyTree& real) { trees_.push_back(&real); }

  /// False while the trees are watched, and for good once one has proved impossible to watch.
  bool can_start() const { return !watcher_ && !has_given_up_; }
  /// Walks the trees, which takes a `stat` call for each path.
  void start();
  /// Whether anything may have changed since the last call. Without watches, that is always true.
  bool take_changes();

 private:
  struct Watched {
    Place place;
    CountedWatch counted;
  };

  void add(const Place& place, const Stat& stat);
  void add_folder(const Place& place);
  void add_linked_file(const Place& place);
  void watch_new_files();
  void stop();

  std::vector<const ReadOnlyTree*> trees_;
  std::optional<Watcher> watcher_;
  std::map<Watcher::Id, Watched> watched_;
  /// Nobody can look up a name in these folders, until their mode changes.
  std::set<Place> closed_;
  std::optional<FileWatches> file_watches_;
  /// Holds the files that a walk has found, by their rank, until it ends.
  std::map<size_t, std::vector<std::pair<Place, Stat>>> new_files_;
  bool has_given_up_ = false;
};

}  // namespace galley::sandbox
