#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace galley::policy {

/// A command's name and arguments, with quotes and escapes removed. `~`, and patterns in arguments,
/// stay as they are written.
using Words = std::vector<std::string>;

/// What the words of a command do not show.
struct CommandSyntax {
  /// The operator that comes before the command, such as `&&` or `|`. Empty after a bare newline.
  std::string joined_by;
  /// The command has an unquoted `*`, `?` or `[`, so bash may pass it the names of files.
  bool has_pattern = false;
};

struct ShellScript {
  /// These are the chain's commands. If `unsupported_syntax` is set, they are a guess that may list
  /// too many.
  std::vector<Words> commands;
  /// One for each of the commands.
  std::vector<CommandSyntax> syntax;
  /// Whether there is one of the supported redirections, which the commands leave out.
  bool has_redirection = false;
  /// Assignments and the targets of redirections, which can hide commands too.
  Words other_words;
  /// If not empty, names the first syntax that the parser cannot judge, such as "a redirection".
  std::string unsupported_syntax;
};

/// Parses words, quotes, comments, chains made with `;`, `&`, `&&`, `|`, `||` and newlines, and the
/// redirections that open no file but `/dev/null`, such as `2>&1`. Any other syntax sets
/// `unsupported_syntax`.
ShellScript parse_shell(std::string_view text);

/// Returns text that bash reads as exactly these words.
std::string quote_words(std::span<const std::string> words);

}  // namespace galley::policy
