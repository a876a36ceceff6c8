#pragma once

#include <map>

#include "conversation/event_log.hpp"

namespace galley::conversation {

struct Request {
  /// Of its event.
  std::int64_t id = 0;
  Prompted prompt;
};

/// What a session's events add up to.
struct History {
  /// The first is the system prompt.
  std::vector<model::Message> messages = {{model::Role::system}};
  std::vector<Request> requests;
  /// What the model has yet to be told.
  std::vector<std::string> asides;
  size_t unsent_notes = 0;
  std::vector<Memo> memos;
  std::vector<tools::Todo> todos;
  std::vector<tools::Finding> findings;
  /// By absolute path, the hash of each file as the model last saw it.
  std::map<std::string, std::string> seen;
  std::string briefing;

  /// Of all requests together.
  model::Usage spent;
  /// The size of the history as the server last reported it, and how many messages that covered.
  std::int64_t reported_tokens = 0;
  size_t reported_messages = 0;
  /// How many messages the last compaction left.
  size_t compacted_messages = 1;

  void apply(std::int64_t id, Event event);
};

/// A session's history. Each event is stored before it counts, so a kill loses nothing that the
/// model has seen.
class Conversation {
 public:
  static Conversation load(EventLog log);
  /// Reads nothing, so that the draft can be decided on even if the history is damaged.
  static Conversation for_adding(EventLog log);
  /// Starts empty, and stores nothing. The log only says what is secret.
  static Conversation in_memory(EventLog log);

  const History& history() const { return history_; }
  /// Grows with each event and each rewind.
  size_t revision() const { return revision_; }
  const EventLog& log() const { return log_; }
  void set_secrets(std::vector<std::string> secrets) { log_.set_secrets(std::move(secrets)); }

  /// Until this is called, events are only held in memory. The session must be in the store.
  void keep();
  void add(Event event);
  /// Forgets a request and all that followed.
  void rewind(const Request& request);

  /// `tools` stands for the tool set. Every request starts with both.
  void brief(const std::string& system_prompt, const std::string& tools);
  /// These two take the asides along.
  void say(const std::string& text, std::vector<model::Image> images = {});
  void answer(const std::string& call_id, const std::string& text);
  /// Answers each call that has no result.
  void close_open_calls(const std::string& text);

  void tell(std::string text) { add(Aside{std::move(text)}); }
  /// Unless the same words already wait to be told.
  void tell_once(std::string text);
  /// Tells the model now, and after each compaction, unless it has been told just that.
  void tell_for_good(const std::string& key, const std::string& text);

 private:
  enum class Storage : std::uint8_t { later, now, never };

  explicit Conversation(EventLog log) : log_(std::move(log)) {}

  void read_log();
  std::string asides() const;

  EventLog log_;
  History history_;
  std::vector<Event> unstored_;
  Storage storage_ = Storage::later;
  size_t revision_ = 0;
};

/// Sets Galley's words apart from the user's and from a tool's.
std::string as_aside(std::string_view text);

}  // namespace galley::conversation
