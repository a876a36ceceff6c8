#pragma once

#include <cstdint>
#include <memory>

#include "changes/autorun.hpp"
#include "changes/commits/git_changes.hpp"
#include "changes/decision.hpp"
#include "changes/diff/similarity.hpp"
#include "changes/draft_storage.hpp"
#include "changes/output/output_listing.hpp"
#include "changes/reversal/reverser.hpp"
#include "policy/landing.hpp"

namespace galley::changes {

/// The fields are those of `sandbox::DraftSpec`. With no layers, a draft keeps its stored ones.
struct DraftSettings {
  std::vector<sandbox::Layer> layers;
  std::shared_ptr<const sandbox::PrivateHome> home;
  std::vector<std::string> hidden;
  std::vector<std::string> omitted;
  sandbox::DraftKind kind = sandbox::DraftKind::automatic;
  /// No later session will work in these folders.
  bool is_temporary = false;
};

/// A conflict as it was shown to an agent that reads only the draft's view.
struct RedoOffer {
  Version proposed;
  Version current;
  /// What `Draft::read_for_redo` gave.
  Version for_redo;
};

/// The agent's changes, and the decisions that land or drop them. It is not thread-safe: it is
/// reached through a `workspace::LockedWorkspace`.
class Draft {
 public:
  Draft(store::Database& database, const std::string& id, const DraftSettings& settings = {});
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const sandbox::DraftBackend& backend() const { return *backend_; }
  const std::string& why_a_mirror() const { return why_a_mirror_; }
  /// Makes a mirror's copy, which may take long. Call `sync` afterwards.
  void prepare(const sandbox::ProgressListener& on_progress) { backend_->prepare(on_progress); }
  const Blobs& blobs() const { return storage_.blobs(); }
  const std::string& folder() const { return storage_.folder(); }
  /// Tells the draft where to learn what running commands have open, and since when they run.
  void watch(HeldPaths::Source held, Writers::Source writers);
  /// Call around each foreground command that may write. Commands that overlap count as one.
  void begin_command();
  void end_command() { tracker_->writers().end_foreground(); }
  bool is_command_running() const { return tracker_->writers().is_foreground_running(); }
  bool has_seen_unfinished_work() const { return tracker_->writers().has_seen_unfinished_work(); }

  /// From now on, files with unsaved edits are read from and landed in their buffers.
  void attach(Editor* editor) { storage_.lander().buffers().attach(editor); }
  const Buffers& buffers() const { return storage_.lander().buffers(); }
  /// Takes a fresh list from the editor, and calls `follow_discarded_buffers`.
  void set_buffers(std::vector<Buffer> listed);
  /// Of a buffer that has been discarded, the user's lines leave the draft, and what had landed in
  /// it waits again. It does nothing before the first list, or while a command runs.
  void follow_discarded_buffers();

  /// Records what the agent has changed, and rebases that on what the user has saved. Returns the
  /// unsafe git data that it dropped.
  std::vector<Place> sync();
  /// A quicker `sync` for around a tool call. See `Tracker::sync_reported`.
  std::vector<Place> sync_reported();
  Time last_sync() const { return tracker_->last_sync(); }
  /// A slower `sync`, for when the user may have been building for a while.
  void sync_thoroughly();
  /// Has the next listing look through large ignored output again, which a sync is too frequent
  /// for.
  void forget_output_listings() { output_lister_.forget(); }
  /// The draft's version with the user's unsaved edits in it. Unset if there are none, or if they
  /// overlap the draft's.
  std::optional<std::string> read_unsaved(const Place& place) const;
  /// For a file whose change is a conflict, the user's text with the rest of the change in it.
  /// Unset if there is no conflict, or the user has no text file there.
  std::optional<std::string> read_for_redo(const Place& place) const;
  /// Unset unless the change is a conflict between two texts of one encoding.
  std::optional<RedoOffer> offer_redo(const Place& place) const;
  /// Ends the conflict if the agent has since rewritten lines that conflict, and the user's file is
  /// as it was. The result never lands unasked, since the agent may have ignored the offer.
  void adopt_redo(const Place& place, const RedoOffer& offer);
  /// Writes a file, with its missing folders, as a change that is reviewed even if git ignores it.
  /// The content is made from `read_for_redo`, which ends the conflict, or else from
  /// `read_unsaved`. `new_mode` is for a file that does not exist yet.
  void write_file(const Place& place, std::string_view content,
                  std::optional<mode_t> new_mode = {});
  /// Deletes a file, as a change that is reviewed even if git ignores it.
  void remove_file(const Place& place);
  /// Runs `work`, which writes or removes the files at `places`. If it throws, they are put back.
  void change_together(const std::vector<Place>& places, const std::function<void()>& work);
  /// Puts the user's own text in place of a change's.
  void amend(const Change& change, std::string_view text);

  /// Takes a copy of all that waits in another draft, its commits and ignored output included. This
  /// draft must be new. The journal is not copied, so each can undo only its own landings.
  void copy_from(Draft& source);

  /// Returns the changes as of the last sync. Git's data comes last.
  std::vector<Change> changes() const;
  /// Returns the changes as an editor shows them: one that unsaved edits are in the way of
  /// conflicts.
  std::vector<Change> changes_with_unsaved() const;
  /// Rises whenever `changes` may give another result, and costs the same however many there are.
  std::uint64_t revision() const;
  Tracker& tracker() { return *tracker_; }
  const Tracker& tracker() const { return *tracker_; }
  store::Notices& notices() { return storage_.notices(); }
  const Entries& entries() const { return tracker_->entries(); }
  /// Whether changes wait for review, besides those that could not land unasked anyway, since they
  /// have come back.
  bool has_new_changes_to_review() const;
  bool has_change_at(const Place& place) const;
  bool is_empty() const;

  /// Lands what is accepted, as part of `batch`, and drops what is rejected. After the outcome of
  /// each decision come those of the output that has followed its manifest.
  std::vector<Outcome> decide(const std::vector<Decision>& decisions, const std::string& batch);
  /// Returns what `decide` would write, but for git's data, and changes nothing.
  Preview preview(const std::vector<Decision>& decisions);
  /// See `changes::digest_of_output`.
  std::string digest_of_output(const Change& change);
  /// Lands the changes that `policy::may_land_unasked` allows.
  std::vector<Outcome> land_unasked(const policy::LandingSituation& situation);
  /// Lands a file that the user asked Galley itself to write. Undo does not count it.
  void land_for_user(const Place& place, const std::optional<std::string>& before,
                     std::string_view after);

  bool can_undo() { return !storage_.journal().next_to_undo().empty(); }
  Reverser& reverser() { return *reverser_; }
  /// See `DraftStorage::after_landing`.
  void after_landing(const std::function<void()>& work) { storage_.after_landing(work); }

  /// Marks the start of an owner's turn, as of the last sync.
  std::int64_t checkpoint(const std::string& owner) {
    return checkpoints_.add(owner, tracker_->entries());
  }

 private:
  struct Unsaved {
    Version buffer;
    /// What commands see.
    Version in_view;
    Version merged;
  };

  /// What `revision` was last worked out from.
  struct Revision {
    std::uint64_t number = 0;
    std::uint64_t generation = 0;
    std::vector<Change> outputs;
    std::string output_listings;
  };

  bool is_omitted(const FileChange& file) const { return backend_->is_omitted(file.place); }
  std::optional<Unsaved> unsaved_at(const Place& place) const;
  void take_in_buffer(const Place& place, const Version& old_base, const Version& buffer);
  /// The texts later tell a save of the buffer from another change to its file.
  void remember_buffers();
  void follow_discarded_buffer(const Place& place);
  void mark_unsaved(Change& change, const FileChange& file) const;
  std::vector<Change> changes_to_decide(const std::vector<Decision>& decisions);
  std::vector<Outcome> judge(const std::vector<Decision>& decisions,
                             const std::vector<Change>& waiting);
  policy::LandingCandidate candidate_for(const Change& change) const;
  std::vector<Outcome> carry_out(std::vector<Outcome> outcomes, const std::string& batch);
  std::vector<Outcome> carry_out_by_author(std::vector<Outcome> outcomes, const std::string& batch);
  void prune(const std::vector<Outcome>& outcomes);
  void settle_all(const std::vector<Outcome>& outcomes, const std::vector<Unit>& units);
  void settle(const Outcome& outcome, const Unit& unit, std::vector<Place>& restored);
  void settle_git_data(const Outcome& outcome);
  void settle_landed(const Change& change, const Unit& unit);
  void settle_hunks(const Outcome& outcome);
  void drop(const Change& change);

  DraftStorage storage_;
  Checkpoints checkpoints_;
  std::unique_ptr<sandbox::DraftBackend> backend_;
  std::string why_a_mirror_;
  std::unique_ptr<Tracker> tracker_;
  std::unique_ptr<Reverser> reverser_;
  std::unique_ptr<GitChanges> git_changes_;
  mutable Revision revision_;
  mutable AutorunMarker autorun_marker_;
  mutable OutputLister output_lister_;
  mutable Similarity similarity_{storage_.blobs()};
};

}  // namespace galley::changes
