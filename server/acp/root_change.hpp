#pragma once

#include "acp/hosted_session.hpp"

namespace galley::acp {

using HostedSessions = std::map<std::string, std::unique_ptr<HostedSession>>;

/// Reopens a session on other roots, along with the forks that share its draft. Throws if a new
/// root is refused. The roots that the user removed are still dropped then, unless none would be
/// left.
void change_roots(Connection& connection, HostedSessions& sessions, const std::string& session_id,
                  const std::vector<std::string>& paths);

}  // namespace galley::acp
