#pragma once

#include <string>

#include "galley/protocol/json.hpp"

namespace galley::remote {

/// Gives each path below `from` in an ACP message the same place below `to`. Only the fields that
/// hold a path or a file's URI change, and never a prompt's, a file's or a command's text.
void move_paths(Json& message, const std::string& from, const std::string& to);

}  // namespace galley::remote
