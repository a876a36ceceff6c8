#pragma once

#include "agent/context.hpp"
#include "agent/turn_driver.hpp"

namespace galley::session {

enum class Renewal : std::uint8_t {
  none,
  secrets,
  /// A devcontainer's image is built again, and the scripts run again, even if they are done.
  everything,
};

/// Only fetches the secrets, and gives later commands those and the variables.
config::Environment activate_environment(const agent::AgentContext& context,
                                         const std::stop_token& stop, bool renews = false);

/// Makes the session's environment ready for commands: it fetches the secrets, builds a
/// devcontainer's image and runs the set-up scripts that are not done, showing their progress.
/// Throws if any of that fails, and `process::Stopped` if the user stops it. Nothing lands.
void prepare_environment(const agent::AgentContext& context, const agent::Turn& turn,
                         Renewal renewal = Renewal::none);

/// The name of the session's environment, which is `none` if it has none.
std::string environment_of(const agent::AgentContext& context);

}  // namespace galley::session
