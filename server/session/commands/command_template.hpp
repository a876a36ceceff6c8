#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The Markdown file of a user's slash command, in Claude Code's format.
namespace galley::session {

struct CommandTemplate {
  std::string description;
  /// What may follow the command's name.
  std::string hint;
  /// The first word stands for `$` and the first of these names, and so on.
  std::vector<std::string> argument_names;
  std::string body;

  /// Other fields of the front matter, such as `allowed-tools`, have no effect.
  static CommandTemplate parse(std::string_view markdown);

  /// Returns the message for the model. It runs no command, and reads no file.
  std::string expand(std::string_view arguments) const;
};

/// Splits at spaces that are not in quotes. A backslash, or a quote that never closes, is text.
std::vector<std::string> split_arguments(std::string_view text);
/// Removes the first of those words, and the spaces after it, from a trimmed text that has one.
std::string take_argument(std::string_view& text);

}  // namespace galley::session
