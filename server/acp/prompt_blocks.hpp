#pragma once

#include "galley/protocol/acp.hpp"
#include "session/session.hpp"

namespace galley::acp {

/// Makes one prompt of a client's blocks. It finds a slash command among what the client has
/// attached, for which it needs the session's commands.
agent::Prompt to_session_prompt(const Prompt& request, const session::Session& session);

}  // namespace galley::acp
