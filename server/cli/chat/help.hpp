#pragma once

#include "cli/terminal/terminal.hpp"
#include "session/session.hpp"

namespace galley::cli {

/// The session's commands, and those that only a conversation has.
std::vector<session::CommandInfo> commands_in_conversation(const session::Session& session);
/// What `/help` shows after the session's commands.
void show_conversation_help(Terminal& terminal);

}  // namespace galley::cli
