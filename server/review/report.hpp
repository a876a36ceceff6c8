#pragma once

#include "changes/decision.hpp"
#include "conversation/conversation.hpp"
#include "galley/sandbox/jail.hpp"

namespace galley::review {

/// Tells the model what the user decided on one change, and pins a rejection so it is not redone.
void report_to_model(conversation::Conversation& conversation, const changes::Outcome& outcome,
                     const changes::Blobs& blobs, const sandbox::PathNames& paths);
size_t count_notes(const changes::Decision& decision);

}  // namespace galley::review
