#pragma once

#include <functional>

#include "conversation/event.hpp"
#include "store/database.hpp"

namespace galley::conversation {

/// One session's events in the store. It owns a connection, for one thread at a time.
class EventLog {
 public:
  using Visitor = std::function<void(std::int64_t id, Event event)>;

  explicit EventLog(std::string session_id) : session_id_(std::move(session_id)) {}

  std::int64_t append(std::string_view kind, std::string_view data);
  /// Visits the events, oldest first, and throws if one is damaged. To save time, the messages to
  /// the model that a compaction has replaced are left empty.
  void read(const Visitor& visit);
  /// Reads the events for showing them to the user, so all messages to the model are left empty.
  void read_shown(const Visitor& visit);
  /// Hides an event and all later ones. They are deleted with the rewind's `changes::Reversal`.
  void hide_from(std::int64_t first, std::int64_t rewind);
  /// Shows them again, before any that have been added since.
  void unhide(std::int64_t rewind);
  const std::string& session_id() const { return session_id_; }

 private:
  void read(const Visitor& visit, std::int64_t first_whole);

  store::Database database_ = store::open();
  std::string session_id_;
};

}  // namespace galley::conversation
