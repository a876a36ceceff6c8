#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "changes/saves/user_files.hpp"
#include "changes/tracking/entry_index.hpp"
#include "galley/sandbox/file_watches.hpp"

namespace galley::changes {

/// The part of `Tracker` that says which places a sync has to compare, from the back end's reports
/// of the view and the snapshot's of the user's files. Callers hold the workspace's lock.
class SyncScope {
 public:
  using Saves = std::map<Place, Difference>;

  SyncScope(sandbox::DraftBackend& backend, const Entries& entries, const UserFiles& user_files)
      : backend_(backend), entries_(entries), user_files_(user_files) {}

  /// Has the next sync compare every entry.
  void widen() { is_wide_ = true; }
  /// Has the next sync compare all at and below a place.
  void add(const Place& place) { added_.trees.insert(place); }

  /// Each sync calls one of these two, after its refresh. This is for one that compares everything.
  void take_all();
  /// Returns the places to compare, or nothing if that has to be all of them.
  std::optional<sandbox::Touched> take_reported(const Saves& saves, const EntryIndex& index);

 private:
  bool add_saves(const Saves& saves, sandbox::Touched& touched) const;
  void add_unreported(const EntryIndex& index, sandbox::Touched& touched) const;
  void add_silent_saves(const EntryIndex& index, sandbox::Touched& touched);
  void add_sample(sandbox::Touched& touched);

  sandbox::DraftBackend& backend_;
  const Entries& entries_;
  const UserFiles& user_files_;
  sandbox::Touched added_;
  bool is_wide_ = true;
  /// A process that never asks for reports, such as `galley diff`, spends no watches on them.
  bool uses_reports_ = false;
  Place last_sampled_;
  std::optional<sandbox::FileWatches> file_watches_;
  /// The generation of the entries whose files `file_watches_` was last offered.
  std::uint64_t watched_generation_ = 0;
};

}  // namespace galley::changes
