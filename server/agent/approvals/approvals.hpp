#pragma once

#include <utility>

#include "agent/approvals/remembered_approval.hpp"
#include "agent/turn_driver.hpp"
#include "tools/tool.hpp"

namespace galley::agent {

/// Takes one turn's calls through `policy::decide`, asks the user where it says so, and remembers
/// their answers. Only the agent's thread calls it, or another while that waits for a command.
class Approvals {
 public:
  Approvals(const AgentContext& context, const Turn& turn) : context_(context), turn_(turn) {}

  policy::Decision decide(const policy::Request& request) const;
  policy::Decision decide(const tools::Action& action) const;
  /// Returns the decision under which the call may run, or throws what to tell the model.
  policy::Decision authorize(const frontend::Call& call, const tools::Action& action);
  /// Authorizes a further step of a call. The step is shown only if it needs a question.
  void authorize(const tools::Step& step);
  /// Puts a decision's question to the user. Returns what to tell the model, unless they agree.
  std::optional<std::string> ask(const frontend::Call& call, const tools::Action& action,
                                 const policy::Decision& decision);
  /// Returns nothing if `withdrawal` has ended the question.
  std::optional<frontend::Choice> ask_during_command(const frontend::AccessQuestion& question,
                                                     const RememberedApproval& approval,
                                                     const std::stop_token& withdrawal);
  /// Whether the user has answered by stopping the turn.
  bool was_stopped() const { return was_stopped_; }
  /// Whether they have written a note with an answer since the last call.
  bool take_has_note() { return std::exchange(has_note_, false); }
  size_t questions_asked() const { return questions_asked_; }

  /// Tells the user, the store and the model which hosts the proxy has refused since the last time,
  /// and why SSH could not use a key.
  void report_refusals(bool by_several_agents = false);

 private:
  policy::Situation situation() const;
  void adopt(frontend::Choice choice, const RememberedApproval& approval);
  void keep_answer(const std::string& text);
  void allow_all_commands(policy::AllCommands how);
  void report_refused_host(const sandbox::Refusal& refusal, const char* when);

  const AgentContext& context_;
  const Turn& turn_;
  bool was_stopped_ = false;
  bool has_note_ = false;
  size_t questions_asked_ = 0;
};

}  // namespace galley::agent
