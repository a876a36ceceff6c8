#pragma once

#include "agent/turn_driver.hpp"
#include "publish/request.hpp"
#include "session/stored/saved_session.hpp"

namespace galley::session {

/// Only for what the user has typed, since it runs their git and gh unconfined. Paths in the
/// request may be relative to the first root.
void publish_accepted(const agent::AgentContext& context, const SavedSession& saved,
                      publish::Request request, const agent::Turn& turn);

/// Parses what follows `/publish`.
publish::Request parse_publish_options(std::string_view argument);

}  // namespace galley::session
