#pragma once

#include "cli/terminal/interrupts.hpp"
#include "session/session.hpp"

namespace galley::cli {

/// Holds a conversation at the terminal until the user leaves. `/new` replaces the `session`.
void run_chat_loop(const session::Options& options, std::unique_ptr<session::Session>& session,
                   Interrupts& interrupts);

}  // namespace galley::cli
