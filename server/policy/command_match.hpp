#pragma once

#include <cstdint>

#include "policy/shell_script.hpp"

namespace galley::policy {

enum class Match : std::uint8_t { no, maybe, yes };

/// `git status` is that command alone, and `git commit:*` takes any further words.
struct CommandPattern {
  Words words;
  bool is_prefix = true;

  /// Throws if the text is not a valid pattern. Empty text matches every command.
  static CommandPattern parse(std::string_view text);

  /// Whether the command matches word for word, as an `allow` rule requires.
  bool covers(const Words& command) const;
};

/// `yes` if a part of the script plainly is the command, and `maybe` if it could be: behind another
/// program, with options between its words, or with words that only bash can work out.
Match match(const CommandPattern& pattern, const ShellScript& script);

/// Returns a pattern for commands like this one: its name and subcommand, or the whole command if
/// the arguments decide what runs or what is deleted.
std::string pattern_for(const Words& command);

}  // namespace galley::policy
