#pragma once

#include "cli/terminal/terminal.hpp"
#include "frontend/frontend.hpp"

/// Asks each kind of question at the terminal. Without a terminal the answer is `unattended`, and
/// some also print what follows from that.
namespace galley::cli {

frontend::Answer ask_user(Terminal& terminal, const frontend::CallQuestion& question,
                          const std::stop_token& stop);
frontend::Answer ask_user(Terminal& terminal, const frontend::AccessQuestion& question,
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
