#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "galley/sandbox/roots.hpp"
#include "galley/sandbox/tree.hpp"
#include "galley/sandbox/watcher.hpp"

namespace galley::sandbox {

/// Finds the saves that raise no event in a file's folder: those through a hard link that lies
/// elsewhere, and those through a memory map. That takes a watch for each file, so only some
/// thousands can have one. One thread at a time may call it.
///
/// A write through a map raises no event at all, so the files that were last changed or left open
/// are polled. A lease would tell exactly which are open for writing, but while one is held, the
/// user's own `touch` or `truncate` of the file fails.
class FileWatches {
 public:
  using Trees = std::function<const ReadOnlyTree&(size_t layer)>;
  /// A map shows only by the opening of its file, so hearing of maps costs time for each read.
  enum class Maps : std::uint8_t { heard, ignored };

  FileWatches(Trees trees, Maps maps) : trees_(std::move(trees)), maps_(maps) {}
  ~FileWatches();
  FileWatches(const FileWatches&) = delete;
  FileWatches& operator=(const FileWatches&) = delete;

  bool has_room() const;
  /// Whether `add` could do anything for the place.
  bool can_add(const Place& place) const { return has_room() || files_.contains(place); }
  /// Watches for changes of the file that `stat` describes, if there is room.
  void add(const Place& place, const Stat& stat);
  /// Returns the files that have been saved since the last call, or since their `add`.
  std::set<Place> take_saved();

  /// Paths of a lower rank should be added first. People seldom save what tools install or build.
  static size_t rank_of(std::string_view path);

 private:
  struct File {
    Stat stat;
    Watcher::Id watch = 0;
    /// This is when the file was last changed, or found to have been left open.
    Time last_used;
  };
  /// What the events of one call say of a file.
  struct Heard {
    bool has_changed = false;
    /// This counts the openings that no closing has followed.
    size_t openings = 0;
  };

  void watch(const Place& place, const Stat& stat);
  void remove(const Place& place);
  void poll(const Place& place, Time last_used);
  std::map<Place, Heard> take_events();

  Trees trees_;
  Maps maps_;
  std::optional<Watcher> watcher_;
  std::map<Place, File> files_;
  /// The names of one file share a watch.
  std::map<Watcher::Id, std::set<Place>> watched_;
  /// Holds the files that are likeliest to be mapped, each after its `last_used`.
  std::set<std::pair<Time, Place>> polled_;
  /// These may have changed just before they got their watch.
  std::set<Place> newly_watched_;
};

/// Whether a write through a memory map could change the file and leave `stat` as it is. Only the
/// first write to a page sets a file's times, until the system has stored that page on the disk.
bool may_hide_mapped_writes(const Stat& stat);
/// Has the next write through any map of the file set its times. Call it before reading the file.
void expose_mapped_writes(const Fd& file);

}  // namespace galley::sandbox
