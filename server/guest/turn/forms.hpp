#pragma once

#include "agent/context.hpp"
#include "agent/turn_driver.hpp"
#include "galley/protocol/acp_client.hpp"

namespace galley::guest {

/// Puts a form's fields to the user, one question each. Returns nothing if they skip a field that
/// is required or all of them, or if nobody is there to ask.
std::optional<acp::client::FormRequest::Values> fill_in(const agent::AgentContext& context,
                                                        const acp::client::FormRequest& form,
                                                        const agent::Turn& turn);

}  // namespace galley::guest
