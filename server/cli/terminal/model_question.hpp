#pragma once

#include "cli/terminal/terminal.hpp"
#include "frontend/frontend.hpp"

namespace galley::cli {

frontend::Answer ask_user(Terminal& terminal, const frontend::ModelQuestion& question,
                          const std::stop_token& stop);

}  // namespace galley::cli
