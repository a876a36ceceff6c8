#pragma once

#include "remote/address.hpp"
#include "remote/call.hpp"

namespace galley::remote {

/// Serves an editor on standard input and output by way of `galley acp` on another machine, until
/// the input ends. A session's `cwd` stands for the project there. If the connection drops, the
/// open requests fail, and the next one connects again and resumes the sessions.
void relay_acp(const Address& address, const Call& call);

}  // namespace galley::remote
