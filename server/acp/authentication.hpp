#pragma once

#include "config/config.hpp"
#include "galley/protocol/acp.hpp"

/// Galley has no account. To a client, it is authenticated once it has a model.
namespace galley::acp {

/// Returns the method that runs `galley setup`. It is unset for a client that has no terminal for
/// it, and for Galley's own editors, which set up a model themselves.
std::optional<TerminalAuth> set_up_method_for(const ClientInfo& client);

/// Throws `auth_required` if the configuration names no model, and none is found.
void require_some_model(const config::Config& config);

}  // namespace galley::acp
