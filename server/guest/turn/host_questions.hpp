#pragma once

#include <condition_variable>
#include <mutex>

#include "agent/approvals/approvals.hpp"
#include "guest/turn/transcript.hpp"

namespace galley::guest {

/// Tells the user of each host that the proxy has refused, once in a session. With `tells_guest`,
/// the guest hears of it with its next prompt.
void report_refusals(const agent::AgentContext& context, frontend::Frontend& frontend,
                     bool tells_guest);

/// Asks the user about the hosts and SSH keys that a guest waits for, for one turn. It asks only
/// while a command or a fetch of the guest's runs. At any other time the connection is the guest's
/// own, such as its telemetry, and is refused unasked. The turn's thread calls it.
class HostQuestions {
 public:
  HostQuestions(const agent::AgentContext& context, const agent::Turn& turn);
  ~HostQuestions() { follow({}); }
  HostQuestions(const HostQuestions&) = delete;
  HostQuestions& operator=(const HostQuestions&) = delete;

  /// Withdraws the question about a call that is no longer open.
  void follow(const std::vector<OpenCall>& calls);
  /// Whether the user has answered by stopping the turn.
  bool was_stopped() const { return was_stopped_; }

 private:
  struct Asker;

  sandbox::AccessRequests::State decide(const sandbox::AccessRequest& request,
                                        const std::stop_token& stop);

  const agent::AgentContext& context_;
  /// Only the answerer's thread uses it.
  agent::Approvals approvals_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// Null while no such call is open.
  std::shared_ptr<Asker> asker_;
  std::atomic<bool> was_stopped_ = false;
  sandbox::AccessRequests::Answerer answerer_;
};

}  // namespace galley::guest
