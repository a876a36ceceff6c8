#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "counted_watch.hpp"
#include "galley/sandbox/watcher.hpp"
#include "mirror/comparison.hpp"

namespace galley::sandbox {

/// Gives the result of `compare_below` for one side of a mirror, but compares only the folders that
/// are _due_, and remembers the result of the others. A folder is due after an event in it, and for
/// as long as its events cannot be relied on. Only its `Mirror` calls it.
class WatchedSide {
 public:
  /// A write through a hard link raises no event in the folders of the file's other names.
  enum class HardLinks : std::uint8_t {
    /// A folder that holds such a file is always due.
    poll,
    /// The caller makes all folders due whenever a link is made.
    ignore,
  };

  WatchedSide(const Manifest& manifest, MirrorSide side, HardLinks hard_links);

  Comparison compare_below(const std::string& folder);
  /// Compares the due folders at and below `folder`.
  void update(const std::string& folder);
  /// Returns the paths that differ or have differed in the folders that were compared since the
  /// last call, and the locked ones among those folders. The first call returns nothing.
  std::optional<std::set<std::string>> take_touched();
  /// Call this for each folder whose listing in the manifest is added, changed or erased.
  void make_due(std::string_view folder) { due_.emplace(folder); }
  void make_all_due();

 private:
  struct Folder {
    /// Another inode or mode means other content at every depth, which no event reports.
    std::uint64_t inode = 0;
    mode_t mode = 0;
    std::optional<Watcher::Id> watch;
    bool is_watch_refused = false;
    size_t linked_files = 0;
  };
  using Listings = std::vector<const Manifest::Folders::value_type*>;
  using Paths = std::set<std::string, std::less<>>;
  struct Watched {
    /// A folder that has moved, or is mounted twice, has one watch for two paths.
    Paths paths;
    CountedWatch counted;
  };

  void take_events();
  Listings due_listings(const std::string& top, Paths& compared);
  void compare(const Listings& listings, const Paths& compared);
  void remember(const std::string& path, FolderComparison result);
  void replace_result(const std::string& path, FolderComparison result);
  void check_identity(const std::string& path, const Stat& stat);
  void watch(const std::string& path);
  void unwatch(const std::string& path, std::optional<Watcher::Id> id);
  void forget(const std::string& path);

  const Manifest& manifest_;
  MirrorSide side_;
  HardLinks hard_links_;
  Watcher watcher_;
  std::map<std::string, Folder, std::less<>> folders_;
  std::map<Watcher::Id, Watched> watched_;
  Paths due_;
  /// This has the last result of each folder that differed or was locked.
  std::map<std::string, FolderComparison, std::less<>> differing_;
  std::optional<std::set<std::string>> touched_;
};

}  // namespace galley::sandbox
