#include "session/commands/command_template.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/markdown_parts.hpp"
#include "base/text.hpp"
#include "tools/text/front_matter.hpp"

namespace galley::session {
namespace {

constexpr size_t summary_limit = 200;
constexpr std::string_view spaces = " \t\r\n";
constexpr std::string_view inline_commands_not_run =
    "\n\nThe shell commands marked with ! above have not been run. Run those whose output you "
    "need.";

bool is_name_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_';
}

/// The value is taken as it is written, since a hint such as `[file] [line]` is not valid YAML.
std::string written_field(const std::vector<std::string_view>& lines, std::string_view key) {
  std::string value;
  bool is_in_field = false;
  for (const std::string_view line : lines) {
    const size_t colon = line.find(':');
    if (is_name_byte(line.front())) {
      is_in_field = colon != std::string_view::npos && lower_case(line.substr(0, colon)) == key;
      if (is_in_field) value = trim(line.substr(colon + 1));
    } else if (is_in_field) {
      value += fmt::format(" {}", trim(line));
    }
  }
  const std::vector<std::string> words = split_arguments(value);
  return words.size() == 1 ? words.front() : std::string(trim(value));
}

/// Takes `a b`, `[a, b]` and a YAML list alike.
std::vector<std::string> names_listed_in(std::string list) {
  std::ranges::replace_if(list, [](char byte) { return !is_name_byte(byte); }, ' ');
  return split_arguments(list);
}

/// Returns what follows a `$`, as far as it may name an argument.
std::string_view placeholder_at(std::string_view text) {
  const auto length =
      static_cast<size_t>(std::ranges::find_if_not(text, is_name_byte) - text.begin());
  const size_t bracket = text.find(']');
  const bool has_index = text.starts_with("ARGUMENTS[") && bracket != std::string_view::npos &&
                         parse_count(text.substr(length + 1, bracket - length - 1));
  return text.substr(0, has_index ? bracket + 1 : length);
}

/// Claude Code once counted from `$1`, and now counts from `$0`. Files of both ages are in use.
bool counts_from_zero(std::string_view body) {
  for (size_t at = body.find("$0"); at != std::string_view::npos; at = body.find("$0", at + 1)) {
    const std::string_view rest = body.substr(at + 1);
    const bool is_price = rest.size() > 2 && rest[1] == '.' && parse_count(rest.substr(2, 1));
    if (placeholder_at(rest) == "0" && !is_price) return true;
  }
  return false;
}

using PlaceholderValues = std::map<std::string, std::string, std::less<>>;

/// A `$5` without a fifth word is left as it is, since it may be a price or part of a script.
PlaceholderValues values_for(const CommandTemplate& command, std::string_view arguments) {
  PlaceholderValues values = {{"ARGUMENTS", std::string(arguments)}};
  const std::vector<std::string> words = split_arguments(arguments);
  const size_t first_number = counts_from_zero(command.body) ? 0 : 1;
  for (size_t index = 0; index < words.size(); ++index) {
    values[std::to_string(first_number + index)] = words[index];
    values[fmt::format("ARGUMENTS[{}]", index)] = words[index];
  }
  for (size_t index = 0; index < command.argument_names.size(); ++index) {
    values[command.argument_names[index]] = index < words.size() ? words[index] : "";
  }
  return values;
}

bool has_inline_commands(std::string_view body) {
  return body.starts_with("!`") ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{" !`", "\n!`", "```!"},
             [&](std::string_view mark) { return body.find(mark) != std::string_view::npos; });
}

}  // namespace

CommandTemplate CommandTemplate::parse(std::string_view markdown) {
  const auto [front_matter, body] = split_front_matter(markdown);
  return {
      .description = visible_line(shorten(tools::description_in(markdown), summary_limit)),
      .hint = visible_line(shorten(written_field(front_matter, "argument-hint"), summary_limit)),
      .argument_names = names_listed_in(written_field(front_matter, "arguments")),
      .body = with_plain_endings(trim(fmt::to_string(fmt::join(body, ""))))};
}

std::string CommandTemplate::expand(std::string_view arguments) const {
  const PlaceholderValues values = values_for(*this, arguments);
  std::string text;
  bool has_used_arguments = false;
  std::string_view rest = body;
  for (size_t at = rest.find('$'); at != std::string_view::npos; at = rest.find('$')) {
    const std::string_view name = placeholder_at(rest.substr(at + 1));
    const auto value = values.find(name);
    text += rest.substr(0, at);
    text += value != values.end() ? value->second : fmt::format("${}", name);
    has_used_arguments = has_used_arguments || value != values.end();
    rest.remove_prefix(at + 1 + name.size());
  }
  text += rest;
  if (!has_used_arguments && !arguments.empty())
    text += fmt::format("\n\nARGUMENTS: {}", arguments);
  if (has_inline_commands(body)) text += inline_commands_not_run;
  return text;
}

std::vector<std::string> split_arguments(std::string_view text) {
  std::vector<std::string> words;
  for (text = trim(text); !text.empty();) {
    words.push_back(take_argument(text));
  }
  return words;
}

std::string take_argument(std::string_view& text) {
  const bool opens_quote = text.front() == '"' || text.front() == '\'';
  const size_t close = opens_quote ? text.find(text.front(), 1) : std::string_view::npos;
  const bool is_quoted = close != std::string_view::npos;
  const size_t end = is_quoted ? close + 1 : std::min(text.find_first_of(spaces, 1), text.size());
  std::string word(is_quoted ? text.substr(1, close - 1) : text.substr(0, end));
  text = trim(text.substr(end));
  return word;
}

}  // namespace galley::session
