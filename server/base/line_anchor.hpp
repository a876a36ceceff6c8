#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace galley {

/// Lines count from 1, and the span includes both ends.
struct LineSpan {
  size_t first = 0;
  size_t last = 0;
};

/// Finds some lines of a text again after the text has been edited. It holds only hashes, so it can
/// be stored without a secret in it.
struct LineAnchor {
  LineSpan span;
  std::vector<std::uint32_t> lines;
  /// The hashes in `above` and `below` start with the nearest line.
  std::vector<std::uint32_t> above;
  std::vector<std::uint32_t> below;
  /// How often the text had the same lines elsewhere, and the most neighbours that such a copy
  /// shared with them.
  size_t copies = 0;
  size_t neighbours_of_copy = 0;
};

LineAnchor anchor_at(std::string_view text, LineSpan span);
/// Returns where the lines are now, or nothing if one of them is changed or gone. An anchor without
/// lines stays where it was.
std::optional<LineSpan> find_anchor(const LineAnchor& anchor, std::string_view text);

}  // namespace galley
