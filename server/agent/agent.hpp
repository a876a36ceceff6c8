#pragma once

#include <set>

#include "agent/change_recorder.hpp"
#include "agent/model_connection.hpp"
#include "agent/subagents.hpp"
#include "tools/tool.hpp"

namespace galley::agent {

struct AgentOptions {
  ModelConnector connect = model::connect;
  /// May be null. It must outlive the agent.
  tools::Editor* editor = nullptr;
  /// Whether background sub-agents go on after a turn. Without an editor nothing comes after it.
  bool subagents_outlast_turns = false;
};

/// Galley's own agent, main or sub-agent: a model that works on one conversation with the tools. It
/// owns the connection to the model, the tools' state and the sub-agents. Only the thread that runs
/// its turn calls it, but any may call `subagents()`.
class Agent final : public TurnDriver {
 public:
  Agent(AgentContext context, AgentOptions options);

  void prepare(const Task& task, const Turn& turn) override;
  TurnResult run(Task task, const Turn& turn) override;

  const AgentContext& context() const { return context_; }
  tools::ToolContext& tools() { return tools_; }
  Subagents& subagents() { return subagents_; }
  ModelConnection& model() { return model_; }
  /// Connects to the chosen model if need be, and brings its system prompt and tools up to date.
  ModelConnection& prepared_model(const Turn& turn);
  /// Drops what the agent remembers beyond its conversation, after that has been loaded or rewound.
  void reset_to_conversation();

 private:
  class ActiveTurn;

  std::unique_ptr<TurnDriver> make_subagent(const AgentContext& context) const;
  std::string build_system_prompt(frontend::Frontend& frontend);
  void show_once(const std::vector<std::string>& notices, frontend::Frontend& frontend);

  const AgentContext context_;
  const AgentOptions options_;
  tools::ToolContext tools_;
  ChangeRecorder recorder_{context_};
  ModelConnection model_{context_, options_.connect};
  std::string choice_;
  /// Built once, so that the provider's cache holds for the whole session.
  std::string system_prompt_;
  /// Why instructions or skills were not read.
  std::set<std::string> shown_notices_;
  bool is_git_slow_ = false;
  /// Last, so that their threads end before anything that they use is destroyed.
  Subagents subagents_;
};

}  // namespace galley::agent
