#pragma once

#include <map>
#include <optional>

#include "changes/diff/version.hpp"
#include "store/database.hpp"

namespace galley::changes {

/// What is stored about a path that the draft has touched.
struct Record {
  /// The base is the real version that the change started from. Output records only the kinds.
  Version base;
  Version proposed;
  Role role = Role::ordinary;
  /// For all but ordinary paths, this is the folder under which a review lists them.
  std::string group;
  /// This is when output was made, even if it has since become ordinary. Otherwise it is zero.
  Time since;
  /// The user saved the file while the agent was changing it, so its true base is unknown.
  bool raced = false;
  /// A power loss or a kill may have cut the draft's version short.
  bool torn = false;
  /// A pinned path is reviewed even if git ignores it.
  bool pinned = false;
  bool by_command = false;
  /// The change has come back to the review, as after an undo, so it never lands unasked.
  bool needs_answer = false;
  /// If set, the base is an editor's unsaved text until that is saved, and this is the file on
  /// disk.
  std::optional<Version> beneath_buffer;
  /// The file on disk with those unsaved lines of the user's that the draft has taken in.
  std::optional<Version> with_unsaved_lines;
  /// The user's file when it was last at this path.
  FileIdentity last_seen;

  bool is_changed() const { return role == Role::output || base != proposed; }
  bool operator==(const Record&) const = default;
};

/// A path's version with its metadata, which saves reading the file again while that is unchanged.
struct CachedStat {
  sandbox::Stat stat;
  Version version;
  bool is_reliable = false;
};

struct Entry : Record {
  CachedStat real;
  CachedStat view;
  /// `LiveView` has made the entry, to show one of the user's files.
  bool is_live_copy = false;
  /// The user's version merges with the change, but a command is still writing the file.
  bool is_merge_postponed = false;
  /// The user's file is gone, and a search has not found it at another path.
  bool is_known_deleted = false;
  /// For git's data, the proposed and the user's version when git was last asked to merge them.
  std::optional<std::pair<Version, Version>> last_merged;
  /// With `beneath_buffer`, the buffer's text when the editor last listed it.
  std::optional<Version> last_buffer;
  /// For output, when the user last wrote beside it.
  Time last_user_write;

  /// Whatever merges has been rebased, so this holds if the user's version is not the base.
  bool is_in_conflict() const {
    return role != Role::output &&
           (raced || torn || current() != base || !current().is_known() || !proposed.is_known());
  }
  /// Returns the version that the user has now, in the editor or on disk.
  const Version& current() const {
    return beneath_buffer || is_merge_postponed ? base : real.version;
  }
};

using Entries = std::map<Place, Entry>;

/// Work on a path grows with the cube of its depth, so changes below this many folders cannot land.
inline constexpr std::ptrdiff_t depth_limit = 200;

bool is_too_deep(const Place& place);
bool holds_pinned(const Entries& entries, const Place& place);

/// Loads and saves a draft's records in the store, for `Tracker`, under the workspace's lock.
class EntryTable {
 public:
  EntryTable(store::Database& database, std::string draft_id)
      : database_(database), draft_id_(std::move(draft_id)) {}

  /// Loads the entries, except those of missing layers, which stay in the store untouched.
  Entries load(const std::vector<sandbox::Layer>& layers);
  Time load_last_sync();
  /// Writes only what has changed since the last call.
  void save(const Entries& entries, Time last_sync);
  void save_last_sync(Time last_sync);
  /// The machine's boot in which the draft was last opened. It is empty if that is not known.
  std::string load_boot();
  void save_boot(const std::string& boot_id);
  /// Stores a layer's branch, and returns the one before it, which at first is empty.
  std::string exchange_branch(size_t layer, const std::string& branch);

 private:
  void write(const Place& place, const Record& record);

  store::Database& database_;
  std::string draft_id_;
  std::map<Place, Record> saved_;
};

}  // namespace galley::changes
