#pragma once

#include <span>
#include <string>
#include <vector>

namespace galley::command_line {

struct OptionSyntax {
  /// The names include their dashes. A positional argument has no names.
  std::vector<std::string> names;
  /// As the help shows it: `FILE`, `DIR`, `PATH`, `AGENT`, `a|b|c` or another word. Empty for a
  /// flag.
  std::string value;
  std::string description;
  /// What the help calls a positional argument.
  std::string argument;
};

struct CommandSyntax {
  std::string name;
  std::string description;
  std::string footer;
  std::vector<OptionSyntax> options;
  std::vector<CommandSyntax> commands;
};

/// Prints what the last of `words` may become, as lines of a word, a tab and a description.
/// Returns 1 instead where the shell should complete a path.
int print_completions(const CommandSyntax& program, std::span<char* const> words);

}  // namespace galley::command_line
