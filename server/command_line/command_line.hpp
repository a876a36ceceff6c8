#pragma once

#include <span>

namespace galley::command_line {

/// Runs the command that the program's words name, and returns its exit status.
int run(std::span<char*> words);

}  // namespace galley::command_line
