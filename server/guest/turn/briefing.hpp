#pragma once

#include "agent/context.hpp"

/// What Galley itself tells a guest. None of it names a tool, since each guest has its own.
namespace galley::guest {

std::string mode_note(const agent::AgentContext& context, policy::Mode mode);

/// Goes before the first prompt of a guest's session: where it works, the conversation so far, and
/// what the user has decided in it. `leaves_out_last_prompt` is for when that prompt follows.
std::string briefing(const agent::AgentContext& context, bool leaves_out_last_prompt);

}  // namespace galley::guest
