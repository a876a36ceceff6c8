#pragma once

#include <string_view>

namespace galley::session {

bool is_built_in_command(std::string_view typed);
/// Whether a prompt is a command that asks nothing, and uses only what any thread may use.
bool works_during_turn(std::string_view typed);

}  // namespace galley::session
