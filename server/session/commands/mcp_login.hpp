#pragma once

#include "session/commands/commands.hpp"

namespace galley::session {

/// Answers `/mcp login NAME`, and `/mcp login NAME ADDRESS` from a user whose browser is elsewhere.
void mcp_login_command(Invocation& call, std::string_view argument);
void mcp_logout_command(Invocation& call, std::string_view name);

}  // namespace galley::session
