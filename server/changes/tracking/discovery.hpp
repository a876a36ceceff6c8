#pragma once

#include <deque>
#include <set>

#include "changes/diff/blobs.hpp"
#include "changes/git/outputs.hpp"
#include "changes/saves/user_files.hpp"
#include "changes/tracking/entries.hpp"
#include "changes/tracking/writers.hpp"

namespace galley::changes {

/// The part of `Tracker` that finds the paths which the draft has touched, and gives each an entry
/// with its role and base. Callers hold the workspace's lock.
class Discovery {
 public:
  struct Findings {
    std::set<Place> tracked;
    /// The tracker has to drop these paths from the draft.
    std::vector<Place> unwanted;
    /// These are the unwanted paths that a command may have relied on.
    std::vector<Place> unsafe;
    /// A running git holds a lock, and so may be about to write what it has read.
    bool has_git_lock = false;
    /// After `scan_touched`, only what lies at or below these places has been looked for.
    std::vector<Place> covered;
  };

  Discovery(sandbox::DraftBackend& backend, const Blobs& blobs, Entries& entries,
            UserFiles& user_files, const Writers& writers, const std::string& scratch_folder);

  /// Call it first in each sync. What the user is then found to have saved counts as noticed at
  /// `started`.
  void begin(Time last_sync, Time started);
  Findings scan();
  /// Like `scan`, for what has been touched, the folders above it, and what depends on those.
  Findings scan_touched(const sandbox::Touched& touched);
  /// Like `scan`, for these places and the folders above them.
  Findings scan_only(const std::set<Place>& places);
  /// Returns a place's entry, after creating it if there is none or only one for output.
  Entry& require_entry(const Place& place, bool by_command);
  /// Like `update_cached` for the user's file, and has `UserFiles` know the same version.
  void capture_real(const Place& place, CachedStat& cached);
  /// Whether a change at the place would have `Role::ordinary`.
  bool is_ordinary(const Place& place);
  /// For a folder, whether it is output. For a file, whether git's rules ignore it.
  bool is_ignored(const Place& place, bool is_folder);

  /// Stores each git index as the base for a later change. The user's `git status` rewrites an
  /// index without changing its meaning, which would otherwise look like a racing save.
  void remember_indexes();
  /// The same for one index while a guest runs, unless the view does not show the user's own there.
  /// Returns whether it does.
  bool remember_users_index(const Place& place);
  void remember_index(const Place& place, const CachedStat& base) { indexes_.at(place) = base; }
  /// Stores the user's own version of one of `indexes`.
  Version capture_users_index(const Place& place);
  /// Call it once the command's changes have been found.
  void forget_indexes() { knows_indexes_ = false; }
  const std::map<Place, CachedStat>& indexes() const { return indexes_; }

 private:
  void capture_real_file(const Place& place, CachedStat& cached);
  void scan_below(const Place& folder);
  bool visit_known_folder(const Place& place, bool is_whole_wanted);
  bool visit(const Place& place);
  bool track(const Place& place, Role role, std::string group);
  void track_output(const Place& place);
  bool is_users_own(const Place& place) const;
  bool is_under_file(Place place) const;
  bool has_raced(const Place& place, const Entry& entry, bool by_command) const;
  Time inherited_since(Place place) const;

  sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  Entries& entries_;
  UserFiles& user_files_;
  const Writers& writers_;
  std::deque<Outputs> outputs_;
  std::map<Place, CachedStat> indexes_;
  std::map<Place, CachedStat> real_indexes_;
  bool knows_indexes_ = false;
  Time last_sync_;
  Time started_;
  Findings findings_;
};

/// Stores a path's content and updates `cached`, unless its metadata shows no change.
void update_cached(const Blobs& blobs, const ReadOnlyTree& tree, const std::string& path,
                   CachedStat& cached);

/// Returns what may land of a version in the view: no special file, and no new set-id bit.
Version as_proposal(Version version, const Version& base);

/// Returns the protected folder or `.git` that a path lies in, if any.
std::optional<std::string_view> protected_group(const std::string& path);

}  // namespace galley::changes
