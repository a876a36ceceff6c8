#pragma once

#include "agent/remembered_approval.hpp"
#include "agent/turn_driver.hpp"
#include "tools/tool.hpp"

namespace galley::agent {

/// Takes one turn's calls through `policy::decide`, asks the user where it says so, and remembers
/// their answers. Only the agent's thread calls it.
class Approvals {
 public:
  Approvals(const AgentContext& context, const Turn& turn) : context_(context), turn_(turn) {}

  /// `is_alone` says that the call holds the write lease exclusively.
  policy::Decision decide(const policy::Request& request, bool is_alone = false) const;
  /// Returns the decision under which the call may run, or throws what to tell the model.
  policy::Decision authorize(const frontend::Call& call, const tools::Action& action,
                             bool is_alone = false);
  /// The same for a further step of a call, which is shown only if it asks.
  void authorize(const tools::Step& step);
  /// Puts a decision's question to the user. Returns what to tell the model, unless they agree.
  std::optional<std::string> ask(const frontend::Call& call, const tools::Action& action,
                                 const policy::Decision& decision);
  /// Whether the user has answered by stopping the turn.
  bool was_stopped() const { return was_stopped_; }
  size_t questions_asked() const { return questions_asked_; }

  /// Tells the user, the store and the model which hosts the proxy has refused since the last time.
  /// With `may_offer`, it asks whether to allow each new one.
  void report_refused_hosts(bool may_offer, bool by_several_agents = false);

 private:
  frontend::Answer ask_user(const frontend::Question& question, const RememberedApproval& approval);
  std::optional<std::string> offer_host(const std::string& host);

  const AgentContext& context_;
  const Turn& turn_;
  bool was_stopped_ = false;
  size_t questions_asked_ = 0;
};

}  // namespace galley::agent
