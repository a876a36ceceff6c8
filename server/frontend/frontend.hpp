#pragma once

#include <variant>

#include "base/blocking.hpp"
#include "policy/mode.hpp"
#include "policy/request.hpp"
#include "review/review.hpp"
#include "tools/outcome.hpp"

/// All that passes from a session to its user: events to show, and questions to ask. Both refer to
/// their data, which lasts only for the call that passes them.
namespace galley::frontend {

/// A tool call as the user sees it.
struct Call {
  /// Unique in the process, which the model's own ids are not.
  std::string id;
  std::string tool;
  std::string arguments;
  tools::Card card;
  /// The name of the sub-agent that makes the call, if one does.
  std::string agent;
  /// Whether `agent` names one of several attempts at a task instead, as "Attempt 2".
  bool is_of_attempt = false;

  /// Who asks about the call, if `agent` is set.
  std::string asker() const { return is_of_attempt ? agent : "Sub-agent " + agent; }
  /// The card, with the sub-agent's name in its title.
  tools::Card labelled_card() const {
    return {card.kind, agent.empty() ? card.title : agent + ": " + card.title, card.path};
  }
};

/// A piece of the model's reply, or of its reasoning.
struct ModelText {
  std::string_view text;
  bool is_thought = false;
};

/// The text and the thoughts of the reply that was streaming are void, and are not stored.
struct ReplyDiscarded {
  /// What to say where they cannot be taken off the screen.
  static constexpr const char* notice = "The unfinished reply above is discarded.";
};

/// Galley's own words. A listing is laid out in columns, and must not be wrapped.
struct Notice {
  std::string_view text;
  bool is_listing = false;
};

/// The model has made a call, which has yet to pass the policy.
struct CallProposed {
  const Call& call;
};

struct CallStarted {
  const Call& call;
};

struct CallOutput {
  const Call& call;
  std::string_view bytes;
};

/// For a sub-agent's call this is the only event, and showing it must not wait for the user.
struct CallFinished {
  const Call& call;
  const tools::Result& result;
};

/// A permission or the model has changed, or the mode if `mode` is set.
struct SettingsChanged {
  std::optional<policy::Mode> mode;
};

/// How full the model's context is, in tokens.
struct ContextUsage {
  std::string model;
  std::int64_t used = 0;
  /// Zero if unknown.
  std::int64_t size = 0;
  /// By the whole session.
  model::Usage spent;
};

/// The conversation has been cut back, or a redo has restored it, and its to-do list is now this.
struct Rewound {
  std::vector<tools::Todo> todos;
};

/// A background command has started listening. It comes once for each port, from a thread of its
/// own and between prompts too, and showing it must not wait for the user.
struct PortListening {
  std::uint16_t port = 0;
  /// The start of the command, as one line.
  std::string command;
  /// Empty if the port must be forwarded first, which `Session::ports` does.
  std::string url;
  /// All of this as a notice, which names `/forward` if that is needed.
  std::string text;
};

using Event = std::variant<ModelText, ReplyDiscarded, Notice, CallProposed, CallStarted, CallOutput,
                           CallFinished, SettingsChanged, ContextUsage, Rewound, PortListening>;

enum class Choice : std::uint8_t {
  once,
  /// Yes, and remember that for the rest of the session.
  session,
  /// Yes, and write that to the project's configuration.
  project,
  /// Yes, and to every sandboxed command. See `policy::AllCommands`.
  all,
  /// Yes to a plan, in `draft` mode.
  draft,
  refuse,
  /// No, and stop the turn.
  stop,
  /// Nobody is there to ask.
  unattended,
};

/// May this call run?
struct CallQuestion {
  const Call& call;
  std::string reason;
  /// What the call would do, if it is an edit.
  std::vector<tools::Edit> edits;
  /// What a yes can be remembered as, such as `bash(git commit:*)` or a host. May be empty.
  std::string rememberable;
  policy::AllCommands all_commands = policy::AllCommands::not_offered;
};

/// May a command use this host or SSH key? It is asked while `call` runs and prints, and its `stop`
/// withdraws it.
struct AccessQuestion {
  enum class Kind : std::uint8_t { host, ssh_key };

  const Call& call;
  Kind kind = Kind::host;
  /// All that a yes covers.
  std::string subject;
  std::string detail;
  /// The choices that say yes, each with its label.
  std::vector<std::pair<Choice, std::string>> approvals;

  const char* title() const {
    return kind == Kind::host ? "Allow this host?" : "Use this SSH key?";
  }
};

/// Is this project file trusted? `project` is a yes.
struct TrustQuestion {
  std::string path;
  std::string text;
};

/// Should the session go back to before a turn? `once` is a yes.
struct RewindQuestion {
  std::string title;
  std::string summary;
  /// What would happen to the first few of the user's files, by absolute path.
  std::map<std::string, tools::Edit> edits;

  bool operator==(const RewindQuestion&) const = default;
};

/// Should this plan be carried out? `once` does so in `ask` mode, `draft` in `draft`, and `all` in
/// `bypass`. The user may edit the plan's file first, and what that holds afterwards is what
/// counts.
struct PlanQuestion {
  std::string plan;
  std::string path;
};

/// The user may now decide on the waiting changes, through `review`. The answer is not used.
struct ReviewQuestion {
  review::Review& review;
  /// The agent cannot go on as it wants to while any change waits.
  bool blocks_work = false;
};

/// The model asks the user something. The answer's note holds one of the choices or the user's own
/// words, with `once`. An answer without a note skips the question.
struct ModelQuestion {
  const Call& call;
  /// Plain text, with control characters spelt out. It may have several lines.
  std::string text;
  /// Up to nine, of one line each. There may be none.
  std::vector<std::string> choices;
};

using Question = std::variant<CallQuestion, AccessQuestion, TrustQuestion, RewindQuestion,
                              PlanQuestion, ReviewQuestion, ModelQuestion>;

struct Answer {
  Choice choice = Choice::refuse;
  /// The user's words for the model.
  std::string note;
};

/// Shows a session to its user: the terminal, JSON output or an ACP client. The prompt's thread
/// calls it. Sub-agents' threads also emit `CallFinished` and `SettingsChanged` and ask a
/// `CallQuestion`, between prompts too. An `AccessQuestion` comes from a thread of its own.
class Frontend : public model::Listener {
 public:
  void emit(const Event& event) {
    NoBlockingScope::check();
    handle(event);
  }
  /// Returns early on `stop`.
  Answer ask(const Question& question, const std::stop_token& stop) {
    NoBlockingScope::check();
    return answer(question, stop);
  }

  void on_text(std::string_view text) final { emit(ModelText{text}); }
  void on_thought(std::string_view text) final { emit(ModelText{text, true}); }
  void on_discard() final { emit(ReplyDiscarded{}); }
  void on_notice(std::string_view text) final { emit(Notice{text}); }
  void on_listing(std::string_view text) { emit(Notice{text, true}); }

 private:
  virtual void handle(const Event& event) = 0;
  virtual Answer answer(const Question& question, const std::stop_token& stop) = 0;
};

}  // namespace galley::frontend
