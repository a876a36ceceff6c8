#pragma once

#include "agent/context.hpp"
#include "agent/turn_driver.hpp"

namespace galley::agent {

/// Sets the mode at Galley's own initiative, and tells the front end.
void switch_mode(Settings& settings, frontend::Frontend& frontend, policy::Mode mode);

/// Brings the model, the background commands and the MCP servers in line with the user's latest
/// choice of mode, and returns the mode. This never lands what was waiting for a review.
policy::Mode adopt_mode(const AgentContext& context, const Turn& turn);

/// The part of `adopt_mode` that holds for a guest too: it stops the commands that may no longer
/// write, and starts automatic landing.
policy::Mode enforce_mode(const AgentContext& context, const Turn& turn);

enum class LandingStart : std::uint8_t { started, changes_wait, command_runs };

/// From now on changes land after each call, unless some are waiting or may be about to.
LandingStart start_automatic_landing(const AgentContext& context);

/// Lets the user decide on what waits, if anything does. Returns whether they wrote something that
/// the model should answer.
bool offer_review(const AgentContext& context, const Turn& turn, bool blocks_work = false);

}  // namespace galley::agent
