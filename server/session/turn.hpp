#pragma once

#include "agent/agent.hpp"
#include "guest/driver.hpp"
#include "session/stored/saved_session.hpp"

namespace galley::session {

/// Returns the one that the session's model names, having stopped the other's background work.
agent::TurnDriver& driver_for(agent::Agent& agent, guest::Driver& guest);

/// Runs one turn of a session: its checkpoint, the driver's work, and then the user's review or
/// their approval of a plan, whose answer may send the driver back to work. If it throws, the draft
/// is kept.
agent::Stop run_turn(agent::TurnDriver& driver, const agent::AgentContext& context,
                     SavedSession& saved, agent::Task task, const agent::Turn& turn);

/// Goes on with the last turn, which has failed, was stopped or was cut off. It stores no new
/// prompt. Throws if that turn has finished.
agent::Stop retry_turn(agent::TurnDriver& driver, const agent::AgentContext& context,
                       const SavedSession& saved, const agent::Turn& turn);

}  // namespace galley::session
