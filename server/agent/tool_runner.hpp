#pragma once

#include "agent/approvals/approvals.hpp"
#include "agent/change_recorder.hpp"
#include "agent/hooks/hooks.hpp"

namespace galley::agent {

/// Takes each of a turn's tool calls from the model's words to the draft, and on to the user's
/// files if it may land unasked. Only the agent's thread calls it.
class ToolRunner {
 public:
  ToolRunner(const AgentContext& context, tools::ToolContext& tools, ChangeRecorder& recorder,
             const Turn& turn);

  /// A refusal or a failure is a result too. `stop` ends the call's work but not a question, which
  /// only the turn's own stop does.
  tools::Result run(const model::ToolCall& written, const std::stop_token& stop);
  /// Handles what background commands have done since the last call.
  void catch_up();
  /// The model has answered. Returns whether a hook sends it back to work, with a system note.
  bool run_turn_end_hooks(const std::stop_token& stop);

  /// Whether the user has answered a question by stopping the turn.
  bool was_stopped() const { return approvals_.was_stopped(); }
  /// The mode that the model was told of at the last call. Unset before the first.
  std::optional<policy::Mode> mode() const { return mode_; }

 private:
  void begin_call();
  tools::Result attempt(frontend::Call& call, const model::ToolCall& request,
                        const std::stop_token& stop);
  tools::Action prepare(frontend::Call& call, const model::ToolCall& request,
                        const std::stop_token& stop);
  policy::Decision authorize(const frontend::Call& call, const tools::Action& action,
                             const HookedCall& hooked);
  void offer_review_before_push();
  void require_nothing_waiting();
  tools::Result perform(const frontend::Call& call, const tools::Action& action,
                        const policy::Decision& decision, const HookedCall& hooked);
  void find_secrets_for(policy::Act act);
  tools::Grant grant_for(const frontend::Call& call, const policy::Decision& decision,
                         const std::stop_token& stop);
  tools::Result record(const frontend::Call& call, tools::Result result);
  bool can_write_draft() const;

  const AgentContext& context_;
  tools::ToolContext& tools_;
  ChangeRecorder& recorder_;
  const Turn& turn_;
  Approvals approvals_;
  Hooks hooks_;
  std::optional<policy::Mode> mode_;
  /// Whether the last call shared the write lease with another agent's.
  bool was_lease_shared_ = false;
};

}  // namespace galley::agent
