#pragma once

#include "agent/agent.hpp"
#include "codereview/subject.hpp"

namespace galley::codereview {

using TurnRunner = std::function<agent::Stop(agent::Task)>;

/// Has the model report its findings, in `review` mode and in as many turns as the diff needs.
agent::Stop review_code(agent::Agent& agent, const Subject& subject, const agent::Turn& turn,
                        const TurnRunner& run_turn);

/// Has the model fix some findings. `which` holds their numbers, or is "all" for the open ones.
agent::Stop fix_findings(const agent::AgentContext& context, std::string_view which,
                         const TurnRunner& run_turn);

/// Calls `retry`. If the last turn was a `/fix`, it then closes the findings that `retry` has
/// fixed.
agent::Stop retry_closing_findings(const agent::AgentContext& context,
                                   const std::function<agent::Stop()>& retry);

}  // namespace galley::codereview
