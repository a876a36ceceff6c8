#pragma once

#include "cli/setup/selection.hpp"
#include "cli/terminal/terminal.hpp"

namespace galley::cli::setup {

/// Asks where the user's model is. Returns nothing on Escape, at the end of input, or on `stop`.
std::optional<Selection> ask_for_model(Terminal& terminal, const std::stop_token& stop);

}  // namespace galley::cli::setup
