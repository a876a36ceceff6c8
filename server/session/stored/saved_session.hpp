#pragma once

#include <atomic>
#include <mutex>

#include "agent/context.hpp"
#include "session/options.hpp"
#include "session/settings/stored_settings.hpp"
#include "session/stored/session_store.hpp"

namespace galley::session {

/// Owns an open session's row in the store. A new session is not stored until it has been used.
/// Only the thread that runs the session's prompt calls it, but a change of the mode or of the
/// permissions is stored at once, by the thread that makes it.
class SavedSession {
 public:
  /// Restores the permissions of a stored session, and stores a fork.
  SavedSession(SessionRecord record, const Options& options, const agent::AgentContext& context);
  ~SavedSession();
  SavedSession(const SavedSession&) = delete;
  SavedSession& operator=(const SavedSession&) = delete;

  /// Tells the user which of the stored approvals have ended.
  const std::vector<std::string>& startup_notices() const { return startup_notices_; }

  const SessionRecord& record() const { return record_; }
  /// What the session was opened with.
  const Options& options() const { return options_; }
  bool is_stored() const { return is_stored_; }
  /// Stores the session, or brings its row up to date. Only the first title counts.
  void save(std::string_view title = "");
  /// Whether the mode or the model differs from the one that is stored.
  bool has_unsaved_settings() const;
  /// See `SessionRecord`.
  void set_minor(bool is_minor) { record_.is_minor = is_minor; }

  /// Empty until it is stored. Another process may rename it, so this asks the store.
  std::string title() const;
  void rename(std::string_view title);
  std::string document_path(const std::string& name) const;
  /// Writes a file for the user to open, among Galley's own state, and returns its path.
  std::string write_document(const std::string& name, std::string_view text) const;

 private:
  void store_settings();

  SessionRecord record_;
  const Options options_;
  std::atomic<bool> is_stored_;
  const agent::AgentContext& context_;
  std::vector<std::string> startup_notices_;
  std::mutex settings_mutex_;
  /// Unset until this object has stored any.
  std::optional<StoredSettings> stored_settings_;
};

}  // namespace galley::session
