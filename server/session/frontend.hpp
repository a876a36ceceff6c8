#pragma once

#include "model/model.hpp"
#include "policy/mode.hpp"
#include "session/review.hpp"
#include "tools/tool.hpp"

namespace galley::session {

struct Call {
  /// Unique in the process, which the model's own ids are not.
  std::string id;
  std::string tool;
  std::string arguments;
  tools::Card card;
  /// The name of the sub-agent that makes it, if one does.
  std::string agent;

  /// With that name in its title.
  tools::Card labelled_card() const {
    return {card.kind, agent.empty() ? card.title : agent + ": " + card.title, card.path};
  }
};

struct Prompt {
  /// What the user typed. Only this can be a slash command.
  std::string typed;
  /// Files that the editor sent along.
  std::string attachments;
  std::vector<model::Image> images;
  /// The front end knows that a person typed all of it, so it may be a `!` command.
  bool is_from_keyboard = false;
};

/// In tokens.
struct Fill {
  std::string model;
  std::int64_t used = 0;
  /// Zero if unknown.
  std::int64_t size = 0;
  /// By the whole session.
  model::Usage spent;
};

struct RewindQuestion {
  std::string title;
  std::string summary;
  /// What would happen to the first of the user's files, by absolute path.
  std::map<std::string, tools::Edit> edits;

  bool operator==(const RewindQuestion&) const = default;
};

enum class Choice : std::uint8_t {
  once,
  /// The question's allowance, for the rest of the session.
  session,
  /// The same, and written to the project's configuration.
  project,
  /// Every sandboxed command, for the rest of the session.
  all_commands,
  refuse,
  stop,
  /// Nobody is there to ask.
  unattended,
};

struct Question {
  /// Why it asks.
  std::string reason;
  /// What an edit would do.
  std::optional<tools::Edit> edit;
  /// What a yes can be remembered as, such as `bash(git commit:*)` or a host. May be empty.
  std::string allowance;
  bool offers_all_commands = false;
};

struct Approval {
  Choice choice = Choice::refuse;
  /// The user's words for the model.
  std::string note;
};

struct PlanAnswer {
  /// The mode to carry the plan out in. Unset if it is not approved.
  std::optional<policy::Mode> mode;
  std::string note;
};

/// Shows a turn and asks the user. Each question returns on `stop`. It is called on the turn's
/// thread, but sub-agents call `on_subagent_call`, `on_options` and `approve` on theirs,
/// between turns too.
class Frontend : public model::Listener {
 public:
  virtual void on_call(const Call& call) = 0;
  virtual void on_call_running(const Call& call) = 0;
  virtual void on_call_output(const Call& call, std::string_view bytes) = 0;
  virtual void on_call_finished(const Call& call, const tools::Result& result) = 0;
  /// Shown only once it has finished. It must not wait for the user.
  virtual void on_subagent_call(const Call& call, const tools::Result& result) = 0;
  virtual void on_mode(policy::Mode mode) = 0;
  /// A permission, the mode or the model has changed.
  virtual void on_options() = 0;
  virtual void on_usage(const Fill& fill) = 0;
  /// For a change that no call's result shows.
  virtual void on_todos(const std::vector<tools::Todo>& todos) = 0;
  /// For a front end that can show the conversation anew.
  virtual void on_rewound(const conversation::EventLog& /*log*/) {}
  /// What the user has sent since the turn began, or since the last call of this.
  virtual std::vector<Prompt> take_steering() = 0;
  /// Galley's own words, laid out in columns.
  virtual void on_listing(std::string_view text) = 0;

  virtual Approval approve(const Call& call, const Question& question,
                           const std::stop_token& stop) = 0;
  /// A command has failed, and the proxy refused it this host.
  virtual Choice offer_host(const std::string& host, const std::stop_token& stop) = 0;
  virtual bool approve_trust(const std::string& path, const std::string& text,
                             const std::stop_token& stop) = 0;
  virtual bool approve_rewind(const RewindQuestion& question, const std::stop_token& stop) = 0;
  /// The plan is in the file `path` too, and what that holds afterwards is what counts.
  virtual PlanAnswer approve_plan(const std::string& plan, const std::string& path,
                                  const std::stop_token& stop) = 0;
  /// What the user leaves undecided stays in the draft.
  virtual void review(Review& review, const std::stop_token& stop) = 0;
};

}  // namespace galley::session
