#pragma once

#include <optional>
#include <string_view>

namespace galley::session {

/// The script of a prompt such as `!ls`.
std::optional<std::string_view> bang_command(std::string_view typed);
/// Whether the first word looks like a command, known or not. `/etc/hosts` does not.
bool is_slash_command(std::string_view typed);
/// Whether it is either of those.
bool is_command(std::string_view typed);
bool is_built_in_command(std::string_view typed);
/// Whether a prompt is a command that asks nothing, and uses only what any thread may use.
bool works_during_turn(std::string_view typed);

}  // namespace galley::session
