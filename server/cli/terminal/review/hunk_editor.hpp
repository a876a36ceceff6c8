#pragma once

#include <stop_token>

#include "cli/terminal/review/file_answers.hpp"
#include "cli/terminal/terminal.hpp"

namespace galley::cli {

/// Opens a hunk's new lines in the user's editor, as plain text. Returns whether they changed it.
bool edit_hunk(Terminal& terminal, FileAnswers& file, size_t index, const std::stop_token& stop);

}  // namespace galley::cli
