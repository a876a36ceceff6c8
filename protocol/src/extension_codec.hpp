#pragma once

#include "galley/protocol/extension_peers.hpp"

namespace galley::extension {

/// Handles a request, and returns its result. Returns nothing if the method is not the extension's.
std::optional<Json> answer(Server& server, const std::string& method, const Json& params);

}  // namespace galley::extension
