#include "base/markdown_parts.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace galley {

MarkdownParts split_front_matter(std::string_view markdown) {
  const std::vector<std::string_view> lines = split_lines(without_bom(markdown));
  const auto first =
      std::ranges::find_if(lines, [](std::string_view line) { return !trim(line).empty(); });
  if (first == lines.end() || !trim(*first).starts_with("---")) return {.body = lines};
  const auto last = std::find_if(first + 1, lines.end(), [](std::string_view line) {
    return line.starts_with("---") || without_ending(line) == "...";
  });
  return {{first + 1, last}, {last == lines.end() ? last : last + 1, lines.end()}};
}

}  // namespace galley
