#pragma once

#include "agent/agent.hpp"
#include "guest/driver.hpp"

namespace galley::session {

/// The turns that can be rewound to, one numbered line each.
std::string list_turns(const conversation::Conversation& conversation);

/// Goes back to just before a turn, if the user agrees to the preview. Returns whether they did.
bool rewind(agent::Agent& agent, guest::Driver& guest, size_t turn_number, const agent::Turn& turn);

}  // namespace galley::session
