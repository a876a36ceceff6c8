#include "secrets/command_mentions.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/text.hpp"
#include "secrets/files.hpp"

namespace galley::secrets {
namespace {

bool is_variable_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_';
}

bool ends_in_printing_command(std::string_view text) {
  const std::string last = lower_case(text.substr(text.find_last_of(";&|\n") + 1));
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"echo ", "print", "puts ", "console.log"},
      [&](std::string_view word) { return last.find(word) != std::string::npos; });
}

/// Splits at quotes too, since a path may be in a script that the command holds.
std::vector<std::string> loose_words_of(std::string_view command) {
  constexpr std::string_view separators = "\t\r\n\"'`;&|<>()=,";
  std::string spaced(command);
  std::ranges::replace_if(
      spaced, [&](char byte) { return separators.find(byte) != std::string_view::npos; }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

}  // namespace

Mention mention_of(std::string_view variable, std::string_view command) {
  Mention most = Mention::none;
  for (size_t at = command.find(variable); at != std::string_view::npos;
       at = command.find(variable, at + 1)) {
    const size_t end = at + variable.size();
    if ((at > 0 && is_variable_byte(command[at - 1])) ||
        (end < command.size() && is_variable_byte(command[end])))
      continue;
    if (ends_in_printing_command(command.substr(0, at))) return Mention::printed;
    most = Mention::used;
  }
  return most;
}

std::vector<std::string> secret_files_named_in(std::string_view command,
                                               const std::string& folder) {
  std::vector<std::string> paths;
  std::filesystem::path current = folder;
  bool follows_cd = false;
  for (const std::string& word : loose_words_of(command)) {
    if (follows_cd) current /= word;
    follows_cd = word == "cd" || word == "pushd";
    if (!holds_secrets(word)) continue;
    // The `cd` may have been in a subshell.
    paths.push_back((std::filesystem::path(folder) / word).lexically_normal());
    paths.push_back((current / word).lexically_normal());
  }
  return paths;
}

}  // namespace galley::secrets
