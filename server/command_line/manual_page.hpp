#pragma once

#include "command_line/completion.hpp"

namespace galley::command_line {

/// Prints galley(1) in roff, so that the page always matches the program.
void print_manual_page(const CommandSyntax& program);

}  // namespace galley::command_line
