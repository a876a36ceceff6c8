#pragma once

#include <mutex>

#include "conversation/event_log.hpp"
#include "conversation/history.hpp"
#include "secrets/known_secrets.hpp"

namespace galley::conversation {

/// One agent's events and the history that they add up to. Each event is stored before it counts,
/// so a kill loses nothing that the model has seen. Any thread may call it, but only the agent's
/// own adds messages.
class Conversation {
 public:
  /// It starts empty and in memory. None of the `secrets` is ever stored or sent to the model.
  explicit Conversation(std::shared_ptr<secrets::KnownSecrets> secrets)
      : secrets_(std::move(secrets)) {}

  /// Stores the events so far, and all later ones, under a session that is in the store.
  void start_storing(const std::string& session_id);
  /// Replaces the history with that of the stored events. Throws if one is damaged.
  void load();

  /// Returns a copy of what `reader`, which may be a pointer to a member, takes from the history.
  auto read(const auto& reader) const {
    const std::lock_guard lock(mutex_);
    return std::invoke(reader, history_);
  }
  /// Grows with each event and each rewind.
  size_t revision() const { return revision_; }
  secrets::KnownSecrets& secrets() const { return *secrets_; }
  std::string without_secrets(std::string_view text) const { return secrets_->mask(text); }

  void add(Event event);
  /// Adds a finished call, and returns its result with the finding numbered, if it has one.
  tools::Result add_call(Called call);
  /// Hides a prompt and all that followed it, under the id of the rewind's `changes::Reversal`.
  void rewind(const UserPrompt& prompt, std::int64_t reversal);
  /// Brings that back, before the turns that have been taken since.
  void redo_rewind(std::int64_t reversal);
  /// Held while a prompt is answered, so that no other thread replaces the history meanwhile.
  std::recursive_mutex& prompt_mutex() { return prompt_mutex_; }
  /// Whether `redo_rewind` has run since the last call.
  bool take_was_redone() { return was_redone_.exchange(false); }
  /// Empty until it is stored.
  std::string session_id() const;

  /// `tools` is any text that differs whenever the set of tools does.
  void set_system_prompt(const std::string& text, const std::string& tools);
  /// These two take the pending system notes along.
  void add_user_message(const std::string& text, std::vector<model::Image> images = {});
  void add_tool_result(const std::string& call_id, const std::string& text, bool is_failure,
                       std::vector<model::Image> images = {});
  /// Like `add_user_message`, and returns the text to send.
  std::string add_guest_message(const std::string& text, std::vector<model::Image> images);
  /// Stores that no guest's session has the conversation any more. Returns whether one had.
  bool unlink_guest();
  /// Gives this result to each of the last reply's calls that has none.
  void close_open_calls(const std::string& text);

  /// Adds a system note, which the model gets with the next message.
  void tell_model(std::string text) { add(SystemNote{std::move(text)}); }
  /// Ends the note with advice on Galley's own tools, unless a guest turns out to be its reader.
  void tell_model(const std::string& text, const std::string& tool_advice) {
    add(SystemNote{.text = text + tool_advice, .tool_advice = tool_advice});
  }
  /// Like `tell_model`, unless the same words are already pending.
  void tell_model_once(std::string text);
  /// Tells the model now and after each compaction, unless `key` already has this text.
  void pin_note(const std::string& key, const std::string& text, std::int64_t reversal = 0);
  bool is_pinned(const std::string& key) const;
  /// If `key` has a pinned note, drops it and tells the model the `correction`, unless that is
  /// empty.
  void unpin(const std::string& key, const std::string& correction = "");
  /// Drops the pinned notes about the reversals that have been taken back, and tells the model.
  void unpin_if(const std::function<bool(std::int64_t reversal)>& is_taken_back);

 private:
  void load_after_rewind();
  // The caller holds the mutex for these.
  void append(Event event);
  void explain_masks(std::string_view text, const char* explanation);
  void append_user_message(const std::string& text, std::vector<model::Image> images);
  std::string pending_text() const;

  mutable std::mutex mutex_;
  const std::shared_ptr<secrets::KnownSecrets> secrets_;
  std::optional<EventLog> log_;
  std::vector<Event> unstored_;
  History history_;
  std::atomic<size_t> revision_ = 0;
  std::recursive_mutex prompt_mutex_;
  std::atomic<bool> was_redone_ = false;
};

}  // namespace galley::conversation
