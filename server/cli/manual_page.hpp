#pragma once

#include "cli/completion.hpp"

namespace galley::cli {

/// Prints galley(1) in roff, so that the page always matches the program.
void print_manual_page(const CommandSyntax& program);

}  // namespace galley::cli
