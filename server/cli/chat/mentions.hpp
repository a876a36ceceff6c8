#pragma once

#include "session/session.hpp"

namespace galley::cli {

/// Gives `@path`, with quotes if the path needs them.
std::string mention_of(std::string_view path);

/// Attaches each file in the roots that the prompt names with an `@`, as the draft has it. Returns
/// a line for the user about each. A word that names no file, such as `@property`, is just text.
std::vector<std::string> attach_mentioned_files(const session::Session& session,
                                                agent::Prompt& prompt);

}  // namespace galley::cli
