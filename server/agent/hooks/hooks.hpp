#pragma once

#include "agent/approvals/approvals.hpp"
#include "agent/change_recorder.hpp"
#include "agent/hooks/hook_command.hpp"

namespace galley::agent {

/// A tool call that hooks may run for.
struct HookedCall {
  /// The call itself, or for a patch one for each file.
  std::vector<tools::CallPart> parts;
  std::stop_token stop;
  /// Whether the agent holds a write lease for the call.
  bool has_lease = false;
};

/// Runs the user's hooks for one agent's turn. What they change is recorded, and lands, like the
/// work of any command. Only the agent's thread calls it.
class Hooks {
 public:
  Hooks(const AgentContext& context, tools::ToolContext& tools, ChangeRecorder& recorder,
        Approvals& approvals, const Turn& turn)
      : context_(context), tools_(tools), recorder_(recorder), approvals_(approvals), turn_(turn) {}

  /// Throws what to tell the model if a hook refuses the call, or fails.
  void before_tool(const HookedCall& call);
  /// Call it for a call that has succeeded. `is_recording` says that the recorder has begun a
  /// command for it, so that the call's changes and the hooks' land together.
  void after_tool(const HookedCall& call, const tools::Result& result, bool is_recording);
  /// Returns whether a hook has sent the model back to work, with a system note that says why.
  bool at_turn_end(const std::stop_token& stop);

 private:
  using List = std::vector<config::Hook>;

  struct Match {
    config::Hook hook;
    const model::ToolCall* call = nullptr;
    std::string file;
  };

  List hooks_for(config::HookEvent event, const policy::Request* request) const;
  std::vector<Match> matches_for(config::HookEvent event, const HookedCall& call) const;
  void in_draft(bool has_lease, bool is_recording, const std::stop_token& stop,
                const std::function<void(sandbox::Access)>& work);
  HookResult run(const config::Hook& hook, const HookInput& input, sandbox::Access access,
                 const std::stop_token& stop);
  HookResult run_on_card(const config::Hook& hook, sandbox::Access access,
                         const std::stop_token& stop);
  void show(const config::Hook& hook, const HookResult& result, std::string_view objection);

  const AgentContext& context_;
  tools::ToolContext& tools_;
  ChangeRecorder& recorder_;
  Approvals& approvals_;
  const Turn& turn_;
  /// The absolute paths that the file tools have written in this turn.
  std::set<std::string> edited_;
  size_t times_sent_back_ = 0;
};

}  // namespace galley::agent
