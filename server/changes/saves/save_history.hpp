#pragma once

#include <map>
#include <memory>

#include "changes/diff/blobs.hpp"
#include "changes/git/index_snapshot.hpp"
#include "changes/saves/real_snapshot.hpp"
#include "changes/saves/save_relation.hpp"

namespace galley::changes {

/// The version that a command started from.
struct FoundBase {
  /// It is not known if neither the log nor git has its content.
  Version version;
  /// This is set if the version is an earlier one than the view showed.
  std::optional<sandbox::Stat> stat;
  /// The change may take back a save by mistake, so it must not land unasked.
  bool is_doubtful = false;
  /// The command's text lacks a save, which a merge will put back.
  bool lacks_save = false;
};

/// The versions that the view has shown of each path while commands that may write were running. A
/// command may have read any of them, so each is a possible base. Callers hold the workspace's
/// lock.
class SaveHistory {
 public:
  SaveHistory(const sandbox::DraftBackend& backend, const Blobs& blobs, const SnapshotLog& log)
      : backend_(backend), blobs_(blobs), log_(log) {}

  bool is_empty() const { return saves_.empty(); }
  /// If `version` is the empty or missing file from the middle of the path's latest save, returns
  /// what that save ended with, since the history keeps only that. Otherwise returns `version`.
  Version completed(const Place& place, const Version& version) const;
  void for_each_state(const RealSnapshot::Visitor& visit) const;
  /// `index` may have the content of `before`, if the log lacks it.
  void add(const Difference& difference, SnapshotLog::Cause cause, Time noticed,
           std::weak_ptr<IndexSnapshot> index);
  /// Forgets the saves that were noticed up to this time.
  void forget_until(Time time);
  /// Call it once the draft has a version that was made with all of the path's saves in view.
  void forget(const Place& place);
  void forget_if(const std::function<bool(const Place&)>& is_settled);

  /// Records that the view shows the newest save, and that no command has changed that yet.
  void note_shown(const Place& place);
  /// Starts to watch whether a command reads the newest save, which the view has to show by now.
  void watch_reads(const Place& place);
  /// Takes the watches' events, except the reads that may be Galley's own. Returns the places whose
  /// watch has ended without a read, as it does when a mirror copies a file again.
  std::set<Place> note_reads(const std::function<bool(const Place&)>& is_own_read = {});

  bool has_save_after(const Place& place, Time time) const;
  /// A command has turned the view's file into `written`, and the view had the user's saves up to
  /// `shown`. The command may have missed those that were noticed after `since`. If it
  /// `is_guest`, it has missed none that it has read.
  FoundBase find_base(const Place& place, const Version& shown, const Version& written, Time since,
                      bool is_guest);
  /// Whether `written` has the text from before saves of the user's, however old they are.
  bool lacks_any_save(const Place& place, const Version& shown, const Version& written) const;

 private:
  struct Save {
    FileState before;
    FileState after;
    std::weak_ptr<IndexSnapshot> index;
    Time noticed;
    bool is_landing = false;
    std::optional<sandbox::Watcher::Id> watch;
    /// Something has read the saved file through the view, before anything changed it there.
    bool was_read = false;
    bool was_shown = false;
    /// A newer save has needed the watch, so a read would have gone unseen.
    bool has_lost_watch = false;
    /// A merge has already put this save back once.
    bool was_restored = false;
    /// A look found the file empty or missing in the middle of this save.
    bool was_seen_half_done = false;
  };
  using Saves = std::vector<Save>;

  /// Positions in a path's `Saves`.
  struct Missed {
    size_t first;
    size_t end;
    SaveRelation relation;
  };

  Version version_of(const Place& place, const FileState& state, const Save& save) const;
  size_t find_closest(const Place& place, size_t end, const Version& written, Time since) const;
  std::optional<SaveRelation> relation_to(const Place& place, size_t first, size_t end,
                                          const Version& written) const;
  std::optional<Missed> find_missed(const Place& place, size_t end, const Version& written,
                                    Time since) const;
  bool has_guest_seen(const Place& place, const Missed& missed, const Version& written) const;
  void free_oldest_watch();
  size_t count_shown(const Place& place, const Version& shown) const;
  void stop_watching(Save& save);

  const sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  const SnapshotLog& log_;
  std::map<Place, Saves> saves_;
  std::optional<sandbox::Watcher> watcher_;
  std::map<sandbox::Watcher::Id, Place> watched_;
};

}  // namespace galley::changes
