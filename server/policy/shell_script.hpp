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
  /// Each part of the chain. With a doubt, a best guess that errs towards more parts.
  std::vector<Words> commands;
  /// Assignments and the targets of redirections, which can hide commands too.
  Words other_words;
  /// The first thing that could make bash do more than the words say, such as "a redirection".
  std::string doubt;
};

/// Understands words, quotes, comments, and chains made with `;`, `&`, `&&`, `|`, `||` and
/// newlines. Everything else is a doubt.
ShellScript parse_shell(std::string_view text);

/// Text that bash reads as exactly these words.
std::string quote_words(std::span<const std::string> words);

/// Whether a script is nothing but plain git commands, of which one changes git's data.
bool is_plain_git_change(const ShellScript& script);

}  // namespace galley::policy
