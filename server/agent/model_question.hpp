#pragma once

#include "agent/context.hpp"
#include "frontend/frontend.hpp"

namespace galley::agent {

/// Puts the question of an `ask_user` call to the user, and returns the call's result.
tools::Result ask_for_model(const AgentContext& context, frontend::Frontend& frontend,
                            const frontend::ModelQuestion& question, const std::stop_token& stop);

}  // namespace galley::agent
