#pragma once

#include "agent/loop.hpp"
#include "model/choice.hpp"
#include "publish/request.hpp"
#include "session/desk.hpp"
#include "session/frontend.hpp"
#include "session/review_subject.hpp"
#include "session/state.hpp"

namespace galley::session {

/// The script of a prompt such as `!ls`.
std::optional<std::string_view> bang_command(std::string_view typed);
/// Whether it is for the model, and so can steer a running turn. Throws if it is unusable.
bool is_message(const Prompt& prompt);

/// A conversation and its draft: all that a front end needs. It does one thing at a time, and if
/// that throws, the draft is kept and the session can go on.
class Session {
 public:
  explicit Session(const Options& options);

  const std::string& id() const { return state_.record.id; }
  const std::string& draft_id() const { return state_.workspace.draft_id(); }
  const sandbox::Jail& jail() const { return state_.workspace.jail(); }
  std::string_view draft_backend() const { return state_.workspace.draft().backend().name(); }
  const Setup& setup() const { return state_.workspace.setup(); }
  bool is_sandboxed() const { return state_.workspace.protection() == policy::Protection::sandbox; }
  /// It stays in `review` mode.
  bool is_read_only() const { return !state_.restraint.empty(); }
  const std::vector<model::Offer>& configured_models() const { return configured_models_; }

  /// These are safe during a turn, which adopts a change at its next step.
  policy::Mode mode() const { return state_.shared->mode; }
  void set_mode(policy::Mode mode);
  policy::Categories categories() const { return state_.shared->categories; }
  void set_permission(std::string_view category, policy::Permission permission) {
    state_.shared->categories.set(category, permission);
    state_.shared->note_choice();
  }
  std::string model() const { return state_.shared->model_choice.get(); }
  void set_model(std::string choice) { state_.shared->model_choice.set(std::move(choice)); }
  Desk desk() { return Desk(state_); }
  /// Empty until it is stored.
  std::string title();
  bool can_undo();
  std::vector<changes::Change> changes() const;

  /// Gives MCP servers a head start. Otherwise they start with the first turn.
  void start_servers();

  /// For a session that takes this one's place, with all that the user has chosen in it.
  Options options_to_go_on();

  /// Call it before destroying a front end that background sub-agents may use.
  void stop_subagents();

  agent::Stop prompt(const Prompt& prompt, Frontend& frontend, const std::stop_token& stop);
  agent::Stop review(const Subject& subject, Frontend& frontend, const std::stop_token& stop);
  /// Those of the last review.
  const std::vector<tools::Finding>& findings() const { return state_.bench.findings; }
  /// Returns whether the user agreed.
  bool rewind(size_t turn, Frontend& frontend, const std::stop_token& stop);
  /// Only at the user's own word.
  void publish(const publish::Request& request, Frontend& frontend, const std::stop_token& stop);
  /// Runs the user's own command in the sandbox, on this process's standard streams, and returns
  /// its exit status. In `bypass` its changes land, and otherwise they wait.
  int run_command(const std::vector<std::string>& words, Frontend& frontend,
                  const std::stop_token& stop);

 private:
  template <typename Work>
  auto attend(Frontend& frontend, const Work& work);
  void greet(Frontend& frontend);
  agent::Stop answer(const Prompt& prompt, Frontend& frontend, const std::stop_token& stop);
  agent::Stop run_as_user(const std::string& script, Frontend& frontend,
                          const std::stop_token& stop);

  State state_;
  std::vector<model::Offer> configured_models_;
  bool has_greeted_ = false;
};

}  // namespace galley::session
