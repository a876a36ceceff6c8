#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Lines that `file_read` shows only the start of.
namespace galley::tools {

inline constexpr size_t line_limit = 2000;
/// `shorten` ends a cut line with this.
inline constexpr std::string_view cut_marker = "…";

/// Returns as much of a line as fits in `limit` bytes, in whole characters.
std::string_view shown_part(std::string_view line, size_t limit = line_limit);

struct CutLine {
  /// Both count from 1. The column is that of the first byte that is not shown.
  size_t line = 0;
  size_t column = 0;

  /// Tells the model how to read the rest.
  std::string advice() const;
};

/// Finds a long line of `content` that a line of `text` copies only as far as the cut.
std::optional<CutLine> find_cut_copy(std::string_view content, std::string_view text);

}  // namespace galley::tools
