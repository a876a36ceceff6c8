#pragma once

#include "session/frontend.hpp"
#include "session/state.hpp"

namespace galley::session {

/// The requests that began one.
std::vector<conversation::Request> turns_of(const conversation::History& history);

/// The turns that can be rewound to, by number.
std::string list_turns(const State& state);

/// Goes back to just before a turn, if the user agrees to the preview. Returns whether they did.
bool rewind(State& state, Frontend& frontend, size_t turn, const std::stop_token& stop);

}  // namespace galley::session
