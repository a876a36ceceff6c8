#pragma once

#include "changes/decision.hpp"
#include "changes/reversal/reverser.hpp"
#include "conversation/conversation.hpp"
#include "policy/mode.hpp"
#include "workspace/workspace.hpp"

namespace galley::review {

/// What only the process that has a session open knows of it.
struct LiveStatus {
  policy::Mode mode = policy::Mode::ask;
  /// A line for each command or sub-agent that runs.
  std::vector<std::string> background_work;
  /// A landing or an undo has had to look at the files in the middle of a command.
  bool lists_unfinished_work = false;
  /// See `Runtime::terminal_guest`. The fields below are set only along with it.
  std::string terminal_guest;
  std::vector<std::string> refused_hosts;
  std::string draft_backend;
  bool is_sandboxed = false;
};

inline constexpr const char* unfinished_work_refusal =
    "Nothing has landed, since the draft now lists the unfinished work of a running command. "
    "Try again when that has ended.";

/// How the user looks at a draft and decides on it, from the terminal or from an editor. All that
/// one review lands is undone together. One thread uses it, at any time, even during a tool call.
class Review {
 public:
  virtual ~Review() = default;

  virtual const sandbox::PathNames& paths() const = 0;
  virtual const changes::Blobs& blobs() const = 0;
  /// What waits in the draft, as of its last sync.
  virtual std::vector<changes::Change> changes() = 0;
  /// See `Draft::changes_with_unsaved`. Only a process that serves an editor knows of any.
  virtual std::vector<changes::Change> changes_with_unsaved() { return changes(); }
  /// As `changes`, without the tools' caches, which nobody wants to read about.
  std::vector<changes::Change> listed_changes();
  /// Lands what is accepted and drops what is rejected. The model is told with its next message.
  virtual std::vector<changes::Outcome> decide(const std::vector<changes::Decision>& decisions) = 0;
  /// Takes back the last landing, whose changes then wait in the draft again. Files that conflict
  /// are tried again next time, unless skipped.
  virtual changes::Undone undo(bool skips_conflicts) = 0;
  /// Takes back the last undo, or the session's last rewind, which it refuses during a turn.
  virtual changes::Redone redo(bool skips_conflicts) = 0;
  /// Brings back what was last rejected: anywhere, or at each of these paths. They are absolute, or
  /// relative to the first root.
  virtual changes::Restored restore(const std::vector<std::string>& paths) = 0;
  /// Puts the user's own text in place of the proposed one.
  virtual void amend(const changes::Change& change, std::string_view text) = 0;
  /// Returns what `decide` would write, and changes nothing.
  virtual changes::Preview preview(const std::vector<changes::Decision>& decisions) = 0;
  /// The digest changes once the user has changed any file that git does not ignore, a `.env`
  /// file, or their installed packages.
  virtual std::string digest_of_user_files() = 0;
  /// The revision of ignored output does not follow its content. This maps each of `revisions` that
  /// is of such output to a digest that does.
  virtual std::map<std::string, std::string> digests_of_output(
      const std::vector<std::string>& revisions) = 0;
  /// Adds a review note that is about no single change.
  virtual void add_note(const std::string& text) = 0;
  /// Writes a file that the user has asked Galley for. Its `before` is unset if it is new.
  virtual void write_for_user(const std::string& path, const std::optional<std::string>& before,
                              const std::string& after) = 0;
  /// Returns what the user has yet to be told about the draft, each notice only once.
  virtual std::vector<std::string> take_notices() = 0;
  /// Unset unless another process has the session open.
  virtual std::optional<LiveStatus> live_status() { return std::nullopt; }
};

/// The review of a draft that this process has open.
class LocalReview : public Review {
 public:
  /// With a `read_only_reason`, all that would change the draft or the files throws it.
  LocalReview(workspace::Workspace& workspace, conversation::Conversation& conversation,
              std::string read_only_reason = "");

  const sandbox::PathNames& paths() const override { return workspace_.jail(); }
  const changes::Blobs& blobs() const override { return workspace_.blobs(); }
  std::vector<changes::Change> changes() override { return workspace_.changes(); }
  std::vector<changes::Outcome> decide(const std::vector<changes::Decision>& decisions) override;
  changes::Undone undo(bool skips_conflicts) override;
  changes::Redone redo(bool skips_conflicts) override;
  changes::Restored restore(const std::vector<std::string>& paths) override;
  void amend(const changes::Change& change, std::string_view text) override;
  changes::Preview preview(const std::vector<changes::Decision>& decisions) override;
  std::string digest_of_user_files() override;
  std::map<std::string, std::string> digests_of_output(
      const std::vector<std::string>& revisions) override;
  void add_note(const std::string& text) override;
  void write_for_user(const std::string& path, const std::optional<std::string>& before,
                      const std::string& after) override;
  std::vector<std::string> take_notices() override {
    return workspace_.take_notices(store::Reader::user);
  }

  /// These two read the store through a connection of the caller's, so they never wait for the
  /// lock.
  bool can_redo(store::Database& database) const;
  bool can_restore(store::Database& database) const;
  /// Rises whenever `changes_with_unsaved` may give another result.
  std::uint64_t revision();
  /// Syncs the draft even while a command runs, so that a decision is on its latest state.
  void sync();
  /// Asks the editor for its unsaved buffers.
  void read_buffers() { workspace_.read_buffers_unless_copying(); }
  std::vector<changes::Change> changes_with_unsaved() override {
    return workspace_.changes_with_unsaved();
  }
  const workspace::Workspace& workspace() const { return workspace_; }
  /// Rewords a note that the model has yet to hear, or removes it if `text` is empty.
  void edit_note(const std::string& id, std::string_view text);
  /// See `open_findings`.
  std::vector<tools::Finding> findings();
  void dismiss_finding(size_t number);
  /// Whether the user has written anything in this review that the model should answer.
  bool has_notes() const { return has_notes_; }

 private:
  workspace::LockedWorkspace lock_for_writing();
  std::optional<changes::Reversal> next_to_redo(changes::Reversals& reversals) const;
  void unpin_taken_back(changes::Draft& draft);

  workspace::Workspace& workspace_;
  conversation::Conversation& conversation_;
  std::string read_only_reason_;
  std::string batch_;
  bool has_notes_ = false;
};

/// Whether a change leads to one text file that an editor can show and write without loss.
bool can_amend(const changes::Change& change, const changes::Blobs& blobs);

}  // namespace galley::review
