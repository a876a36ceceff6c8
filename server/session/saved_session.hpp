#pragma once

#include "agent/context.hpp"
#include "session/session_store.hpp"

namespace galley::session {

/// Owns an open session's row in the store. A new session is not stored until it has been used.
/// Only the thread that runs the session's prompt calls it.
class SavedSession {
 public:
  SavedSession(SessionRecord record, bool is_stored, const agent::AgentContext& context);

  const SessionRecord& record() const { return record_; }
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
  /// Writes a file for the user to open, among Galley's own state, and returns its path.
  std::string write_document(const std::string& name, std::string_view text) const;

 private:
  SessionRecord record_;
  bool is_stored_;
  const agent::AgentContext& context_;
};

}  // namespace galley::session
