#pragma once

#include "galley/sandbox/hosts.hpp"
#include "network/relay.hpp"

namespace galley::sandbox {

/// Looks a name up on a thread of its own. Asio's resolver has one for all, so a slow name would
/// hold up every other, and the end of the session too.
Task<std::vector<Endpoint>> resolve(Destination destination);

}  // namespace galley::sandbox
