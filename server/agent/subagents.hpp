#pragma once

#include <condition_variable>
#include <list>

#include "agent/context.hpp"
#include "agent/turn_driver.hpp"
#include "tools/subagent_control.hpp"

namespace galley::agent {

struct SubagentInfo {
  std::string name;
  /// The title of its latest call.
  std::string activity;
  /// Sent and received.
  std::int64_t tokens = 0;
};

/// Owns an agent's sub-agents, each with a thread and a conversation of its own. Any thread may
/// list and stop them. Only the parent's thread starts them and waits for their reports.
class Subagents final : public tools::SubagentControl {
 public:
  static constexpr size_t limit = 4;
  using DriverFactory = std::function<std::unique_ptr<TurnDriver>(const AgentContext&)>;

  /// Unless they `outlast_turns`, background sub-agents are waited for and stopped like the others.
  Subagents(const AgentContext& parent, DriverFactory make_driver, bool outlast_turns);
  ~Subagents() override;
  Subagents(const Subagents&) = delete;
  Subagents& operator=(const Subagents&) = delete;

  /// Sub-agents that start from now on use the turn's front end, which must outlive them.
  void begin_turn(const Turn& turn);
  /// Stops those that end with the turn.
  void end_turn() { stop(outlast_turns_); }
  bool outlast_turns() const { return outlast_turns_; }

  void start(const tools::SubagentTask& task) override;
  size_t await_all() override;
  /// Waits for those that the parent's next step needs. Returns false if the user stopped the turn.
  bool wait(const std::stop_token& stop);
  /// Whether a report has come since the last call.
  bool take_new_reports();

  std::vector<SubagentInfo> running() const;
  /// Does not wait. Returns whether that sub-agent was running.
  bool request_stop(const std::string& name);
  /// Returns once they have all ended.
  void stop_all() { stop(false); }

 private:
  struct Subagent;

  void work(Subagent& agent);
  void report(Subagent& agent, const tools::Result& result);
  void stop(bool spares_background);

  const AgentContext& parent_;
  const DriverFactory make_driver_;
  const bool outlast_turns_;
  frontend::Frontend* frontend_ = nullptr;
  std::stop_token turn_stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any ended_;
  std::list<Subagent> agents_;
  bool has_new_reports_ = false;
  /// The user has answered a foreground sub-agent's question by stopping.
  bool is_turn_stopped_ = false;
};

}  // namespace galley::agent
