#pragma once

#include "conversation/history.hpp"

/// Finds what a conversation can do without, when a model's server refuses it.
namespace galley::conversation {

/// Returns what to try the request without, the least loss first. The text of a message that a
/// model has replied to is never among it, nor that of a prompt at the very end.
std::vector<LeftOut> ways_around(const History& history, model::Refused::Reason reason,
                                 const std::string& said);
/// Whether the last message is a prompt so large that no compaction could make a difference.
bool is_mostly_last_prompt(const History& history);

void leave_out(History& history, const LeftOut& event);
/// Names for the user what an event is about to leave out, such as "2 images".
std::string describe(const History& history, const LeftOut& event);

}  // namespace galley::conversation
