#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace galley::policy {

/// A command's name and arguments, with quotes and escapes removed. `~`, and patterns in arguments,
/// stay as they are written.
using Words = std::vector<std::string>;

struct ShellScript {
  /// These are the chain's commands. If `unsupported_syntax` is set, they are a guess that may list
  /// too many.
  std::vector<Words> commands;
  /// Assignments and the targets of redirections, which can hide commands too.
  Words other_words;
  /// If not empty, names the first syntax that the parser cannot judge, such as "a redirection".
  std::string unsupported_syntax;
};

/// Parses words, quotes, comments, and chains made with `;`, `&`, `&&`, `|`, `||` and newlines. Any
/// other syntax sets `unsupported_syntax`.
ShellScript parse_shell(std::string_view text);

/// Returns text that bash reads as exactly these words.
std::string quote_words(std::span<const std::string> words);

}  // namespace galley::policy
