#pragma once

#include "agent/approvals/approvals.hpp"

namespace galley::agent {

/// Runs an action. While it is a command in the foreground, the user is asked about each host and
/// SSH key that a command waits for. The command's end withdraws an open question.
tools::Result run_with_questions(const AgentContext& context, Approvals& approvals,
                                 const frontend::Call& call, const tools::Action& action,
                                 tools::Grant grant);

/// Returns what asks those questions for a command that Galley does not run itself. The arguments
/// must outlive it.
sandbox::AccessRequests::Answerer::Decide questions_of_command(const AgentContext& context,
                                                               Approvals& approvals,
                                                               const frontend::Call& call,
                                                               const policy::Request& request);

}  // namespace galley::agent
