#include "tools/text/long_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/characters.hpp"
#include "base/text.hpp"

namespace galley::tools {
namespace {

/// A copy is known by this much text before its marker, since its start may have been edited.
constexpr size_t compared_bytes = 16;

bool is_cut_copy(std::string_view copy, std::string_view shown) {
  if (copy == shown) return true;
  return copy.ends_with(cut_marker) && copy.substr(0, copy.size() - cut_marker.size())
                                           .ends_with(last_bytes(shown, compared_bytes));
}

}  // namespace

std::string_view shown_part(std::string_view line, size_t limit) {
  if (line.size() <= limit) return line;
  size_t size = limit;
  while (size > 0 && size + 3 > limit && is_continuation(line[size])) {
    --size;
  }
  return line.substr(0, size);
}

std::string CutLine::advice() const {
  return fmt::format("Read the rest of line {0} with offset {0} and column {1}.", line, column);
}

std::optional<CutLine> find_cut_copy(std::string_view content, std::string_view text) {
  std::set<std::string_view> copies;
  for (const std::string_view whole : split_lines(text)) {
    const std::string_view line = without_ending(whole);
    if (line.size() + 3 >= line_limit || line.ends_with(cut_marker)) copies.insert(line);
  }
  if (copies.empty()) return std::nullopt;
  const std::vector<std::string_view> lines = split_lines(content);
  for (const std::string_view line : lines) {
    copies.erase(to_utf8(without_ending(line)));
  }
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string_view line = without_ending(lines[index]);
    const std::string_view shown = shown_part(line);
    if (shown.size() == line.size()) continue;
    const std::string as_text = to_utf8(shown);
    const auto copies_it = [&](std::string_view copy) { return is_cut_copy(copy, as_text); };
    if (std::ranges::any_of(copies, copies_it)) return CutLine{index + 1, shown.size() + 1};
  }
  return std::nullopt;
}

}  // namespace galley::tools
