#pragma once

#include <map>
#include <variant>

#include "model/model.hpp"
#include "tools/outcome.hpp"

/// A session is stored as the list of what happened in it. Everything else is derived from that.
namespace galley::conversation {

/// The user has asked for something.
struct Prompted {
  std::string typed;
  /// The text that a compaction must keep, if that is not `typed`.
  std::string task;
  /// False for a message that steers a running turn.
  bool begins_turn = true;
  /// The draft's checkpoint at the start of the turn, or zero.
  std::int64_t checkpoint = 0;
  bool is_in_review_mode = false;
  /// The images themselves are stored only with the message to the model.
  bool has_images = false;
};

/// A message of the model's history.
struct Said {
  model::Message message;
  model::Usage usage;
  /// The reply was stopped while it streamed.
  bool is_cut_short = false;
};

/// A tool call as the user saw it.
struct Called {
  std::string tool;
  tools::Card card;
  tools::Result result;
  /// The hash of the card's file as the model now knows it.
  std::string seen;
  /// The same for the other files of a patch, by absolute path.
  std::map<std::string, std::string> further_seen;
};

/// A notice from Galley to the user.
struct Noticed {
  std::string text;
};

/// A note from Galley to the model, which goes with the next message to it.
struct SystemNote {
  std::string text;
  /// How many of the user's review notes it holds. Newer sessions have each as a `ReviewNote`.
  size_t notes = 0;
  /// The end of `text`, if that is about Galley's own tools. A guest is not sent it.
  std::string tool_advice;
};

/// What the user wrote with a decision. It goes to the model as a system note does.
struct ReviewNote {
  std::string id;
  std::string text;
  /// Says what the note is about, unless the system note before it does.
  std::string heading;
  /// Absolute.
  std::string path;
  /// Its hunk in the proposed text. For a note on a whole change, the span starts at zero.
  LineAnchor anchor;
  /// The rejection whose pinned note repeats it, or zero.
  std::int64_t reversal = 0;
};

/// The user has reworded a note that the model has yet to hear, or removed it by leaving no text.
struct ReviewNoteEdited {
  std::string id;
  std::string text;
};

/// A note that the model must not forget, and so is told again after each compaction.
struct PinnedNote {
  /// A later note with the same key replaces it, or removes it by having no text.
  std::string key;
  std::string text;
  /// The id of the `changes::Reversal` that the note is about, or zero.
  std::int64_t reversal = 0;
};

/// The user has taken back a reversal, so the pinned notes about it no longer hold.
struct Unpinned {
  std::int64_t reversal = 0;
};

/// A compaction has replaced the history with these messages.
struct Compacted {
  std::vector<model::Message> messages;
  model::Usage usage;
};

/// The system prompt or the tools are different from here on.
struct SystemPromptChanged {
  std::string hash;
};

/// What the `AGENTS.md` or `CLAUDE.md` of one folder says, in words for the model.
struct Instructions {
  std::string folder;
  /// Absolute paths, with links resolved.
  std::vector<std::string> files;
  std::string text;
};

/// The system prompt has these for the rest of the conversation. Edits come as pinned notes.
struct Instructed {
  std::vector<Instructions> instructions;
};

/// A code review has begun, so findings count from 1 again.
struct ReviewBegan {};

/// The user has dismissed a finding, or the model has fixed it.
struct FindingClosed {
  size_t number = 0;
  /// Lines that the fix has added or removed, since it holds only while they are. A dismissal has
  /// none.
  LineAnchor fix;
  bool is_removal = false;
};

/// Tokens that no message accounts for: a sub-agent's, or those of an empty reply.
struct Spent {
  model::Usage usage;
};

/// The user has been asked about a plan, or has answered.
struct Planned {
  bool awaits_answer = false;
};

/// The model's server took the conversation only without these parts, so they are sent no more.
struct LeftOut {
  /// Each includes the one before. The notes are Galley's own, which went along with a message.
  enum class Part : std::uint8_t { images, text, text_and_notes };

  /// For each message, how many follow it.
  std::vector<size_t> distances;
  Part part = Part::images;
  /// What the server said.
  std::string reason;
};

struct NetworkRefused {
  std::string destination;
};

/// A guest's own session has the conversation so far. An empty `id` says that none has.
struct GuestLinked {
  std::string guest;
  std::string id;
  /// The session of Galley's that it belongs to, and not a fork of that.
  std::string owner;
  /// What the guest last gave as its session's cost, in US dollars.
  double cost = 0;
};

/// The user has set one of a guest's own options.
struct GuestOptionChosen {
  std::string guest;
  std::string id;
  std::string value;
};

/// A guest has ended its turn without a last message.
struct TurnFinished {};

using Event = std::variant<Prompted, Said, Called, Noticed, SystemNote, PinnedNote, Compacted,
                           SystemPromptChanged, ReviewBegan, NetworkRefused, Spent, Unpinned,
                           Instructed, Planned, ReviewNote, ReviewNoteEdited, FindingClosed,
                           LeftOut, GuestLinked, GuestOptionChosen, TurnFinished>;

/// The stored kind of a `Said` that was sent to the model. These are most of a session's bytes.
inline constexpr std::string_view told_kind = "told";

// These convert an event to and from its stored form.
std::string_view kind_of(const Event& event);
std::string encode(const Event& event);
/// Throws if the data is damaged.
Event decode(std::string_view kind, std::string_view data);

}  // namespace galley::conversation
