#pragma once

#include <condition_variable>
#include <mutex>

#include "base/blocking.hpp"
#include "changes/draft.hpp"
#include "galley/sandbox/jail.hpp"
#include "workspace/project_secrets.hpp"

namespace galley::workspace {

class Workspace;

/// The workspace's lock, and the only way to its draft. Hold it for one short step. It leads to no
/// front end, model or process, and a thread that waits for one while it holds this throws.
///
/// The exception is a landing, which reads and edits the editor's unsaved buffers under the lock so
/// that buffers and disk change together. The editor answers that without asking its user.
class LockedWorkspace {
 public:
  changes::Draft& draft() const;
  store::Database& database() const;

 private:
  friend class Workspace;
  explicit LockedWorkspace(Workspace& workspace);

  NoBlockingScope no_blocking_;
  Workspace& workspace_;
  std::unique_lock<std::mutex> lock_;
};

/// The user's root folders and the draft of them, which a session shares with its forks. It owns
/// the draft and the mutex that guards it. Any thread may call it.
class Workspace {
 public:
  /// Opens a stored draft, or a new one if the id is empty. `editor` may be null.
  Workspace(const std::string& draft_id, std::vector<std::string> roots,
            const changes::DraftSettings& settings, changes::Editor* editor);

  /// Waits while `prepare` is making a mirror's copy.
  LockedWorkspace lock() { return LockedWorkspace(*this); }

  // These never change, or are thread-safe themselves.
  const std::string& draft_id() const { return row_.id; }
  const std::string& draft_folder() const { return draft_.folder(); }
  const std::string& why_a_mirror() const { return draft_.why_a_mirror(); }
  const sandbox::DraftBackend& backend() const { return draft_.backend(); }
  const changes::Blobs& blobs() const { return draft_.blobs(); }
  const sandbox::Jail& jail() const { return jail_; }
  ProjectSecrets& secrets() { return secrets_; }

  // Each of these takes the lock itself, and answers while a copy is being made too.
  std::vector<changes::Change> changes();
  std::vector<changes::Change> changes_with_unsaved();
  bool has_changes_to_review();
  /// See `Draft::revision`.
  std::uint64_t revision();
  bool has_conflicts();
  bool is_command_running();
  bool can_undo();
  /// Returns the notices that wait for a reader, each of them only once.
  std::vector<std::string> take_notices(store::Reader reader);
  /// Syncs the draft, unless that would show a running command's half-written files as changes.
  void refresh();
  /// Like `refresh`, and looks through ignored folders, in which the user may have been building.
  void refresh_thoroughly();
  /// The same by `Draft::sync_reported`, for before a tool call.
  void refresh_reported();

  /// Makes a mirror's copy if there is one to make. Call it before any tool or command runs.
  void prepare(const sandbox::ProgressListener& on_progress = {});
  /// See `Draft::copy_from`. No other thread may be using this workspace yet.
  void copy_draft_of(Workspace& source);
  /// Asks the editor for its unsaved buffers, which later reads and edits then take into account.
  void read_buffers();
  /// The same for a caller that must not wait for a mirror's copy.
  void read_buffers_unless_copying();

 private:
  friend class LockedWorkspace;

  /// The draft's row in the store, which is deleted again unless a stored session has come to use
  /// it.
  struct DraftRow {
    DraftRow(store::Database& store, const std::string& draft_id);
    ~DraftRow();
    DraftRow(const DraftRow&) = delete;
    DraftRow& operator=(const DraftRow&) = delete;

    store::Database& database;
    std::string id;
  };

  std::unique_lock<std::mutex> lock_even_while_copying();
  void end_copy();

  std::mutex mutex_;
  bool is_copying_ = false;
  std::condition_variable copy_ended_;
  store::Database database_ = store::open();
  DraftRow row_;
  ProjectSecrets secrets_{*this};
  changes::Draft draft_;
  sandbox::Jail jail_;
  changes::Editor* editor_;
};

}  // namespace galley::workspace
