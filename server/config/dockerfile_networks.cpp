#include "config/dockerfile_networks.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

/// Returns a Dockerfile's instructions, each on one line and without the comments.
std::string joined_instructions(std::string_view dockerfile, char continuation) {
  std::string text;
  for (const std::string_view whole : split_lines(without_bom(dockerfile))) {
    const std::string_view line = trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    text += line.ends_with(continuation) ? whole.substr(0, whole.rfind(continuation)) : whole;
  }
  return text;
}

/// Splits an instruction as the engines split its options, which may have quotes and backslashes.
std::vector<std::string> words_of_instruction(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = '\0';
  for (size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '\\' && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (quote != '\0' && letter == quote) {
      quote = '\0';
    } else if (quote == '\0' && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (quote == '\0' && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

void check_network_of_instruction(std::string_view line) {
  const std::vector<std::string> words = words_of_instruction(line);
  auto word = std::ranges::find_if(words, [](const auto& each) { return each != "onbuild"; });
  if (word == words.end() || *word != "run") return;
  for (++word; word != words.end() && word->starts_with("--"); ++word) {
    if (!word->starts_with("--network") || *word == "--network=none" ||
        *word == "--network=default")
      continue;
    throw Error("its Dockerfile has RUN {}, and a build may reach only the allowed hosts",
                visible_line(shorten(*word, 40)));
  }
}

}  // namespace

void check_step_networks(std::string_view dockerfile) {
  // The directive `escape` can have a backtick continue lines, so the file is read in both ways.
  for (const char continuation : {'\\', '`'}) {
    const std::string instructions = lower_case(joined_instructions(dockerfile, continuation));
    std::ranges::for_each(split(instructions, '\n'), check_network_of_instruction);
  }
}

}  // namespace galley::config
