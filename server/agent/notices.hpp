#pragma once

#include "agent/context.hpp"
#include "frontend/frontend.hpp"

/// Delivers a draft's `store::Notices`.
namespace galley::agent {

/// Shows those for the user. A sub-agent leaves them to its session, since it has no screen.
void show_notices(const AgentContext& context, frontend::Frontend& frontend);
/// Adds those for the model to its next message, if the agent is the one that works on the draft.
void pass_notices_to_model(const AgentContext& context);

}  // namespace galley::agent
