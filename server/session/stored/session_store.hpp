#pragma once

#include <optional>
#include <string>
#include <vector>

#include "changes/diff/version.hpp"
#include "policy/mode.hpp"
#include "store/database.hpp"

/// The store's table of sessions, for open and closed ones alike.
namespace galley::session {

struct SessionRecord {
  std::string id;
  std::string draft_id;
  /// The first root.
  std::string folder;
  std::string title;
  changes::Time updated;
  policy::Mode mode = policy::Mode::ask;
  std::string model = "default";
  /// The session that it is a fork of, which may be gone.
  std::string parent;
  bool is_side_chat = false;
  /// A minor session, such as a code review, counts as its folder's latest only if there is no
  /// other.
  bool is_minor = false;
  /// See `agent::Settings::Values`.
  policy::Mode reviewed_mode = policy::Mode::ask;
  /// Such a session is used only when the user names it, or picks it.
  bool is_unpicked_attempt = false;
};

struct Listing {
  SessionRecord record;
  size_t waiting_files = 0;
  /// Whether any process has this session or a fork of it open.
  bool is_open = false;
};

/// In UTC, as ISO 8601 has it.
std::string iso_time(changes::Time time);

/// The record of a fork, with a new id. It is not stored yet.
SessionRecord fork_of(SessionRecord parent, bool is_side_chat);
/// Adds a session or brings it up to date, except for its title, which another process may have
/// set, and its modes, which `save_settings` follows.
void save_session(store::Database& database, const SessionRecord& record);
/// Adds a fork, with a copy of its parent's conversation and permissions.
void save_fork(store::Database& database, const SessionRecord& record);
void rename_session(store::Database& database, const std::string& id, std::string_view title);
/// Frees the draft too, unless a fork has it. Throws if another process has the draft open.
void delete_session(store::Database& database, const SessionRecord& record,
                    bool is_draft_ours = false);

bool is_stored(store::Database& database, const std::string& id);
/// Throws `UnknownSession`.
SessionRecord find_session(store::Database& database, const std::string& id);
/// The latest session of `folder`, or else of the nearest folder above it that has one. It is never
/// an attempt that the user has not picked.
std::optional<SessionRecord> latest_session(store::Database& database, const std::string& folder);
/// Lists a folder's sessions, newest first, or those of all folders if `folder` is empty.
std::vector<Listing> list_sessions(store::Database& database, const std::string& folder);

/// A session's first root, and the other folders that its draft has ever covered.
std::vector<std::string> stored_roots(store::Database& database, const SessionRecord& record);
/// Whether no other session shares this one's draft.
bool is_last_user(store::Database& database, const SessionRecord& record);
size_t count_waiting_files(store::Database& database, const SessionRecord& record);
/// The latest session in the same folder but on another draft, in which changes wait or that has a
/// landing to undo.
std::optional<SessionRecord> other_with_changes(store::Database& database,
                                                const SessionRecord& record);
std::optional<SessionRecord> other_with_landing(store::Database& database,
                                                const SessionRecord& record);
std::optional<SessionRecord> other_with_rejection(store::Database& database,
                                                  const SessionRecord& record);
std::optional<SessionRecord> other_with_redo(store::Database& database,
                                             const SessionRecord& record);

/// A folder for the files that a session gives the user, such as its plan.
std::string documents_folder(const store::Database& database, const SessionRecord& record);

class UnknownSession : public std::runtime_error {
 public:
  explicit UnknownSession(const std::string& id)
      : std::runtime_error("there is no session " + id) {}
};

}  // namespace galley::session
