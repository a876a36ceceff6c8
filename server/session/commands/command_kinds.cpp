#include "session/commands/command_kinds.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "session/commands/slash_commands.hpp"

namespace galley::session {

std::optional<std::string_view> bang_command(std::string_view typed) {
  // Markdown for an image starts the same way.
  if (!typed.starts_with('!') || typed.starts_with("![")) return std::nullopt;
  return trim(typed.substr(1));
}

bool is_slash_command(std::string_view typed) {
  const std::string_view word = split_first_word(trim(typed)).first;
  // Pasted code may start with a comment.
  return word.starts_with('/') && !word.starts_with("/*") &&
         word.find('/', 1) == std::string_view::npos;
}

bool is_command(std::string_view typed) {
  return is_slash_command(typed) || bang_command(typed);
}

bool is_built_in_command(std::string_view typed) {
  const std::string_view word = split_first_word(trim(typed)).first;
  return word.starts_with('/') &&
         std::ranges::count(slash_commands(), word.substr(1), &SlashCommand::name) > 0;
}

bool works_during_turn(std::string_view typed) {
  static const std::set<std::string_view> words = {"/allow", "/approve", "/diff", "/forward",
                                                   "/help",  "/land",    "/mode", "/permissions",
                                                   "/ssh",   "/tasks",   "/undo"};
  const auto [word, argument] = split_first_word(trim(typed));
  // Checks take long, and a command beside a turn holds up the front end.
  if (word == "/land" && argument.find("--check") != std::string_view::npos) return false;
  // Only the turn's own thread may replace its connection to the model.
  return words.contains(word) || (word == "/model" && argument.empty());
}

}  // namespace galley::session
