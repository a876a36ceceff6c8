#pragma once

#include <cstdint>
#include <optional>

#include "changes/tracking/rebaser.hpp"
#include "changes/tracking/sync_scope.hpp"
#include "store/notices.hpp"

namespace galley::changes {

/// Owns an entry, with a base and a proposed version, for each path that the draft has touched, and
/// rebases the draft as the user's files change. It writes only the draft and the store. Callers
/// hold the workspace's lock.
class Tracker {
 public:
  /// `scratch_folder` lies in the draft's own folder.
  Tracker(sandbox::DraftBackend& backend, const Blobs& blobs, store::Database& database,
          const std::string& draft_id, const std::string& scratch_folder);

  const Entries& entries() const { return entries_; }
  /// Rises whenever an entry may have changed, or the user has saved a file.
  std::uint64_t generation() const { return generation_; }
  /// The result is valid until the next call of this method in a later generation.
  const EntryIndex& index() const;
  HeldPaths& held() { return held_; }
  Writers& writers() { return writers_; }
  UserFiles& user_files() { return user_files_; }
  Time last_sync() const { return last_sync_; }
  /// Returns the blobs that only in-memory caches refer to, which the store does not know of.
  std::set<std::string> blobs_in_use() const;

  /// Records the draft's new changes, and rebases them on what the user has saved. Returns the
  /// unsafe git data that it found and dropped.
  std::vector<Place> sync() { return sync(Depth::every_entry); }
  /// Like `sync`, but compares only the places that watchers have reported, if they can be relied
  /// on. Whatever decides on changes or lands them follows a `sync` instead.
  std::vector<Place> sync_reported() { return sync(Depth::reported); }
  /// Like `sync`, but relies on no watcher, and looks through all of the user's ignored folders.
  void check_outputs_thoroughly();
  /// Call it before a command starts, so that the user's saves from then on are known.
  void prepare_for_command();
  /// Call it before each foreground command that may write.
  void begin_foreground();
  /// Call it after `prepare_for_command` for a guest that may write. See `Writers::begin_guest`.
  void begin_guest();
  /// Shows running commands what the user has saved. Unlike `sync`, it looks at no other path,
  /// unless a guest needs that.
  void follow_saves();
  /// Whether `follow_saves` is due even if the watcher reports nothing.
  bool needs_polling() const;

  /// Stores the entries, as each `sync` does.
  void save();

  /// Whether a running command has changed the file since the last `sync`.
  bool has_changed_since_sync(const Place& place) const;
  /// Whether the place's entry has the work of a foreground command that still runs.
  bool is_unfinished(const Place& place) const { return rebaser_.is_unfinished(place); }

  /// Visits each path below a folder that the draft may have changed, also within ignored output.
  void scan(const Place& folder, const sandbox::DraftBackend::Visitor& visit) {
    backend_.scan(folder, visit);
  }

  /// Marks a path as one that needs a review even if git ignores it.
  void pin(const Place& place, bool by_command);
  void note_buffer(const Place& place, const Version& text) {
    entries_.at(place).last_buffer = text;
  }
  /// Keeps a change from ever landing unasked.
  void require_answer(const Place& place);
  /// Call once the draft's version has landed, and before the entry goes.
  void note_landed(const Place& place);
  /// Drops the changes at and below a place. The view shows that after the next `sync`.
  void forget(const Place& place);
  /// Drops the change at one place. Returns false for a folder that still has changes below it.
  bool release(const Place& place);
  /// Puts a version in the draft, on a new base.
  void propose(const Place& place, const Version& base, const Version& proposed);
  /// Like `propose`, but sets only the base if a running command has written the file meanwhile.
  void propose_unless_written(const Place& place, const Version& base, const Version& proposed);
  /// Brings a change back to the review, in place of whatever the draft has at that place, and sets
  /// `needs_answer`. The next `sync` rebases it on the user's file, or makes it a conflict.
  void reopen(const Place& place, const Version& base, const Version& proposed);
  /// Takes over another draft's record, whose version has been put in the view.
  void adopt(const Place& place, const Record& record);
  /// Like `propose`, with the user's current version as the base, which ends a conflict.
  void resolve(const Place& place, const Version& proposed);
  /// Bases an entry on an editor's unsaved text, until the file is saved.
  void base_on_buffer(const Place& place, const Version& base);
  /// Sets `Record::with_unsaved_lines`.
  void note_unsaved_lines(const Place& place, std::optional<Version> version);
  /// Undoes `base_on_buffer` for the chosen places, at the next `sync`. False if there are none.
  bool base_on_disk(const std::function<bool(const Place&)>& should_move);

 private:
  enum class Depth : std::uint8_t { reported, every_entry, thorough };

  /// Call it before changing entries outside a sync.
  void note_edit();
  std::vector<Place> sync(Depth depth);
  std::vector<Place> run_sync(Depth depth);
  void note_outdated(const LiveView::Differences& saves);
  Discovery::Findings compare(const std::optional<sandbox::Touched>& touched);
  std::vector<Place> end_sync(const Discovery::Findings& found);
  void end_idle_sync(Time started);
  void begin_step(Time started, RealSnapshot::Scope scope);
  void settle_git_data(const Discovery::Findings& found);
  void refresh_view();
  bool note_shown_index(const Place& place);
  void note_users_git(Time noticed);
  bool must_note_index_soon() const;
  bool is_sync_due_for_guest(Time started);
  void end_step(const LiveView::Differences& saves);
  void watch_if_shown(const Place& place);
  void rebase_all(const std::set<Place>& places);
  std::vector<Place> names_of(const Place& place) const;
  void forget_name(const Place& place);
  bool is_gone(const Entries::value_type& entry, const Discovery::Findings& found) const;
  void report_branches(bool has_changes);
  bool drop_outdated_outputs(int depth);
  bool has_user_built(const LiveView::Differences& saves);
  void touch_changed_files();

  sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  store::Notices notices_;
  EntryTable table_;
  Entries entries_;
  UserFiles user_files_;
  HeldPaths held_;
  Writers writers_;
  Discovery discovery_;
  LiveView live_view_;
  ShownIndexes shown_indexes_{backend_, blobs_};
  Rebaser rebaser_;
  SyncScope scope_{backend_, entries_, user_files_};
  std::uint64_t generation_ = 1;
  mutable EntryIndex index_;
  /// This is when the last `sync` began. Commands may not have seen a later save.
  Time last_sync_;
  Time stored_sync_;
  /// What the store had when the draft was opened, until the first `sync` has checked it.
  std::optional<Entries> stored_;
  bool has_restarted_ = false;
  /// While a guest runs, `follow_saves` syncs again until a sync has begun after this.
  Time unsettled_until_;
  /// When the user changed git's data, until a sync knows which index a guest's git now starts
  /// from.
  std::optional<Time> unnoted_git_since_;
};

}  // namespace galley::changes
