#include "tools/text/front_matter.hpp"

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "base/markdown_parts.hpp"
#include "base/text.hpp"

namespace galley::tools {
namespace {

using MarkdownLines = std::vector<std::string_view>;

/// yaml-cpp recurses for each level of nesting, and each level takes one of these characters.
constexpr std::string_view yaml_nesting_marks = "[{-?:";
constexpr std::ptrdiff_t yaml_nesting_limit = 400;

bool has_words(std::string_view line) {
  return !trim(line).empty();
}

bool is_description_key(std::string_view key) {
  return lower_case(trim(key)) == "description";
}

/// Returns nothing unless the lines are a YAML map whose description is text. Aliases are never
/// expanded, since nothing below the map's own values is visited.
std::optional<std::string> parse_description(const MarkdownLines& lines) {
  const std::string yaml = fmt::to_string(fmt::join(lines, ""));
  const auto may_nest = [](char byte) {
    return yaml_nesting_marks.find(byte) != std::string::npos;
  };
  if (std::ranges::count_if(yaml, may_nest) > yaml_nesting_limit) return std::nullopt;
  try {
    const YAML::Node fields = YAML::Load(yaml);
    if (!fields.IsMap()) return std::nullopt;
    for (const auto& field : fields) {
      if (is_description_key(field.first.Scalar()) && field.second.IsScalar())
        return field.second.Scalar();
    }
    return std::nullopt;
  } catch (const YAML::Exception&) {
    return std::nullopt;
  }
}

/// Many published skills are not valid YAML, as in `description: Use when: asked`. So the field is
/// tried without the others, and then taken as it is written.
std::string salvage_description(const MarkdownLines& lines) {
  const auto first = std::ranges::find_if(lines, [](std::string_view line) {
    return has_words(line.substr(0, 1)) && is_description_key(line.substr(0, line.find(':')));
  });
  if (first == lines.end()) return "";
  const auto last = std::find_if(
      first + 1, lines.end(), [](std::string_view line) { return has_words(line.substr(0, 1)); });
  const MarkdownLines field(first, last);
  const std::string written = fmt::to_string(fmt::join(field, ""));
  return parse_description(field).value_or(written.substr(written.find(':') + 1));
}

std::string as_one_line(const std::string& text) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) {
    line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

}  // namespace

std::string description_in(std::string_view markdown) {
  const auto [front_matter, body] = split_front_matter(markdown);
  const auto parsed = parse_description(front_matter);
  std::string description = as_one_line(parsed ? *parsed : salvage_description(front_matter));
  const auto first_line = std::ranges::find_if(body, has_words);
  if (!description.empty() || first_line == body.end()) return description;
  return as_one_line(std::string(*first_line));
}

}  // namespace galley::tools
