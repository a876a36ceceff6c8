#pragma once

#include <optional>
#include <stop_token>
#include <string>

namespace galley::cli {

struct PipedInput {
  std::string text;
  /// The file that it was redirected from, if the system tells.
  std::string path;
};

/// Returns the text on standard input, as UTF-8 and cut to a size that a model can take. Unset if
/// there is none. What it does with the input, it says on standard error.
///
/// A script may hand on a pipe that nobody ever writes to or closes, so this gives up on one that
/// is or falls silent, unless `waits` is set or a shell has made the pipe for this very command.
std::optional<PipedInput> read_piped_input(bool waits, const std::stop_token& stop);

/// Whether standard input seems to be meant for this command. It neither reads nor waits.
bool has_piped_input();

/// If the user has typed the pipeline at a shell, makes their terminal the standard input.
void take_keyboard_after_pipe();

}  // namespace galley::cli
