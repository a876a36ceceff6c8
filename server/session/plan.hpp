#pragma once

#include "agent/turn_driver.hpp"
#include "session/stored/saved_session.hpp"

/// A plan is a file that the user may edit at any time, even while Galley is not running.
namespace galley::session {

/// Tells the model of the edits to the plan's file that it has not seen. Returns whether there were
/// any.
bool tell_plan_edits(const agent::AgentContext& context, const SavedSession& saved);

/// Offers the model's last answer as a plan. Returns whether the model should go on.
bool offer_plan(const agent::AgentContext& context, const SavedSession& saved,
                const agent::Turn& turn);

/// The same for a plan whose question was never answered. Its file stays as the user has left it.
bool offer_plan_again(const agent::AgentContext& context, const SavedSession& saved,
                      const agent::Turn& turn);

}  // namespace galley::session
