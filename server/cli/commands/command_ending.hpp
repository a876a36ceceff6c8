#pragma once

#include "cli/terminal/terminal.hpp"
#include "session/session.hpp"

/// What a command prints and returns as it ends.
namespace galley::cli {

int exit_status_of(agent::Stop ending);
/// Lists what waits in the draft as the program ends, and the commands to go on with. Those name
/// the session if it `is_elsewhere`.
void show_what_is_left(Terminal& terminal, session::Session& session, bool is_elsewhere);

}  // namespace galley::cli
