#pragma once

#include <map>

#include "conversation/event.hpp"

namespace galley::conversation {

struct UserPrompt {
  std::int64_t event_id = 0;
  Prompted prompt;
  /// Its place in `History::messages`, or zero once a compaction has removed it.
  size_t position = 0;
  /// The model's server has refused it, so a compaction must not bring it back.
  bool is_left_out = false;
};

/// How far a turn has come. Between turns, any but `finished` means that it was cut off.
enum class TurnStage : std::uint8_t {
  finished,
  /// The prompt is stored, but is not among the model's messages yet.
  prompted,
  working,
  plan_awaits_answer
};

TurnStage stage_after(const Event& event, TurnStage before);

struct UnsentNote {
  ReviewNote note;
  /// Its index in `History::pending_notes`.
  size_t position = 0;
};

/// The state that a session's events add up to.
struct History {
  /// What the model is sent. The first is the system prompt.
  std::vector<model::Message> messages = {{model::Role::system}};
  /// A guest's replies between its calls add up to one message, since some models take no two in a
  /// row. This is where the last of them starts in it.
  size_t last_reply_start = 0;
  std::vector<UserPrompt> prompts;
  TurnStage stage = TurnStage::finished;
  /// The system notes that go with the next message to the model.
  std::vector<std::string> pending_notes;
  /// The `SystemNote::tool_advice` of those notes.
  std::vector<std::string> pending_tool_advice;
  size_t unsent_review_notes = 0;
  std::vector<UnsentNote> editable_notes;
  std::vector<PinnedNote> pinned_notes;
  std::vector<tools::Todo> todos;
  std::vector<tools::Finding> findings;
  std::vector<FindingClosed> closed_findings;
  /// By absolute path, the hash of each file as the model last saw it.
  std::map<std::string, std::string> seen;
  /// Unset until the first system prompt is made.
  std::optional<std::vector<Instructions>> first_instructions;
  /// The hash of the system prompt and the tools.
  std::string system_prompt_hash;
  GuestLinked guest_link;
  /// By the guest's name, and then by the option's id.
  std::map<std::string, std::map<std::string, std::string>> guest_options;

  /// The tokens of all requests together.
  model::Usage spent;
  /// The size of the history as the server last reported it, and how many messages that covered.
  std::int64_t reported_tokens = 0;
  size_t reported_messages = 0;
  /// How many messages the last compaction left.
  size_t compacted_messages = 1;

  void apply(std::int64_t id, Event event);
  /// The prompts that began a turn, as opposed to steering one.
  std::vector<UserPrompt> turns() const;
};

/// A line that passes on a review note. It is empty if the note is.
std::string as_users_note(std::string_view text);
/// Puts text in the tags that set Galley's own words apart from the user's and from a tool's.
/// The text may quote files, so it cannot close the tag.
std::string as_system_note(std::string_view text);

}  // namespace galley::conversation
