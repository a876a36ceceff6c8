#pragma once

#include <string>

namespace galley::config {

/// Turns the comments and trailing commas of a JSON text into spaces, so that each line and column
/// stays in its place. The JSON library refuses trailing commas.
std::string without_json_comments(std::string text);

}  // namespace galley::config
