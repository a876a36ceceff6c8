#include "config/editing/section_edit.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "config/config.hpp"
#include "config/parse_toml.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

/// Other tables may stand between a table's values, so only an inline one is a range of lines.
void collect_line_numbers(const toml::node& node, std::set<size_t>& numbers) {
  const toml::source_region& region = node.source();
  numbers.insert(region.begin.line);
  if (const toml::table* table = node.as_table(); table != nullptr && !table->is_inline()) {
    for (const auto& [key, value] : *table) {
      collect_line_numbers(value, numbers);
    }
    return;
  }
  for (size_t number = region.begin.line; number <= region.end.line; ++number) {
    numbers.insert(number);
  }
}

std::string with_node_as_comment(std::string_view text, const toml::node& node) {
  std::set<size_t> numbers;
  collect_line_numbers(node, numbers);
  std::string edited;
  size_t number = 0;
  for (const std::string_view line : split_lines(text)) {
    if (numbers.contains(++number)) edited += "# ";
    edited += line;
  }
  return edited;
}

std::string text_of_section(const TextSection& section, std::string_view ending) {
  std::string text = fmt::format("[{}]{}", section.name, ending);
  for (const auto& [key, value] : section.values) {
    text += fmt::format("{} = {}{}", key, to_toml_string(value), ending);
  }
  return text;
}

std::string replace_section(std::string_view text, const TextSection& section) {
  const std::string ending = text.find("\r\n") != std::string_view::npos ? "\r\n" : "\n";
  const std::string added = text_of_section(section, ending);
  const toml::table wanted = parse_toml(added);
  const toml::table parsed = parse_toml(text);
  const auto old = parsed.at_path(section.name);
  if (old.is_table() && *old.as_table() == *wanted.at_path(section.name).as_table())
    return std::string(text);
  std::string edited = old ? with_node_as_comment(text, *old.node()) : std::string(text);
  if (!edited.empty()) edited += edited.ends_with('\n') ? ending : ending + ending;
  return edited + added;
}

}  // namespace

std::string with_section(const std::string& toml, const TextSection& section) {
  const std::string_view body = without_bom(toml);
  const size_t dot = section.name.find('.');
  try {
    const toml::table parsed = parse_toml(body);
    const toml::table* parent = parsed[section.name.substr(0, dot)].as_table();
    // An inline table's line may hold other sections, which must not become comments.
    if (dot != std::string::npos && parent != nullptr && parent->is_inline())
      throw Error("cannot add [{}], since {} is an inline table", section.name,
                  section.name.substr(0, dot));
    const std::string edited = replace_section(body, section);
    std::ignore = parse_toml(edited);
    return toml.substr(0, toml.size() - body.size()) + edited;
  } catch (const toml::parse_error& failure) {
    throw Error("cannot add [{}]: line {}: {}", section.name, failure.source().begin.line,
                failure.description());
  }
}

}  // namespace galley::config
