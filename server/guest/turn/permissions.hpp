#pragma once

#include "agent/hooks/hooks.hpp"
#include "guest/turn/transcript.hpp"

namespace galley::guest {

/// What the call would do, as Galley's own tools would ask it of `policy::decide`.
tools::Action action_of(const agent::AgentContext& context, const OpenCall& open);

/// Takes a call that the guest asks about through the policy, the user's hooks and, if need be, the
/// user. Throws the reason unless it may run.
void authorize(const agent::AgentContext& context, const OpenCall& open,
               agent::Approvals& approvals, agent::Hooks& hooks, const std::stop_token& stop);

}  // namespace galley::guest
