#pragma once

#include "cli/terminal/terminal_frontend.hpp"
#include "session/session.hpp"

namespace galley::cli {

/// Shows the end of a stored conversation again, and its to-do list if that is unfinished.
void show_recap(const session::Session& session, TerminalFrontend& frontend);

}  // namespace galley::cli
