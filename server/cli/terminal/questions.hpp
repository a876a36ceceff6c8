#pragma once

#include "cli/terminal/terminal.hpp"
#include "frontend/frontend.hpp"

/// Puts each kind of question to the user at the terminal. With nobody there, each says what that
/// means, if anything, and answers `unattended`.
namespace galley::cli {

frontend::Answer ask_user(Terminal& terminal, const frontend::CallQuestion& question,
                          const std::stop_token& stop);
frontend::Answer ask_user(Terminal& terminal, const frontend::HostQuestion& question,
                          const std::stop_token& stop);
frontend::Answer ask_user(Terminal& terminal, const frontend::TrustQuestion& question,
                          const std::stop_token& stop);
frontend::Answer ask_user(Terminal& terminal, const frontend::RewindQuestion& question,
                          const std::stop_token& stop);
frontend::Answer ask_user(Terminal& terminal, const frontend::PlanQuestion& question,
                          const std::stop_token& stop);
frontend::Answer ask_user(Terminal& terminal, const frontend::ReviewQuestion& question,
                          const std::stop_token& stop);

void show_rewind(Terminal& terminal, const frontend::RewindQuestion& question);

}  // namespace galley::cli
