#pragma once

#include <memory>
#include <string>

#include "galley/protocol/extension_peers.hpp"

namespace galley::extension {

/// Returns whether the method is one for language servers. The reply may follow later.
bool answer_language_request(Server& server, const std::string& method, const Json& params,
                             const std::shared_ptr<rpc::Reply>& reply);

}  // namespace galley::extension
