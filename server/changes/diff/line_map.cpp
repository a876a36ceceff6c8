#include "changes/diff/line_map.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace galley::changes {
namespace {

/// How many lines precede, after the edits, what `offset` lines preceded before them. Lines that
/// are inserted right there count only if `is_start`.
size_t moved_offset(size_t offset, const std::vector<Hunk>& edits, bool is_start) {
  size_t moved = offset;
  for (const Hunk& edit : edits) {
    if (edit.old_offset > offset || (edit.old_offset == offset && !is_start)) break;
    const size_t old_end = edit.old_offset + edit.old_count;
    if (offset < old_end)
      return edit.new_offset + std::min(offset - edit.old_offset, edit.new_count);
    moved = edit.new_offset + edit.new_count + (offset - old_end);
  }
  return moved;
}

}  // namespace

MovedRange move_range(LineRange range, const std::vector<Hunk>& edits) {
  const size_t start = moved_offset(range.offset, edits, true);
  const size_t end = std::max(start, moved_offset(range.end(), edits, false));
  const auto touches = [&](const Hunk& edit) {
    return edit.old_offset <= range.end() && range.offset <= edit.old_offset + edit.old_count;
  };
  return {{start, end - start}, std::ranges::any_of(edits, touches)};
}

std::string carry_edits(std::string_view before, std::string_view after, std::string_view target) {
  const std::vector<Hunk> differences = diff_lines(before, target, 0);
  const std::vector<std::string_view> kept = split_lines(target);
  std::string text;
  const auto append = [&](std::string_view line) {
    if (!text.empty() && !text.ends_with('\n')) text += line.ends_with("\r\n") ? "\r\n" : "\n";
    text += line;
  };
  size_t next = 0;
  const auto keep_up_to = [&](size_t end) {
    for (; next < end; ++next) {
      append(kept.at(next));
    }
  };
  for (const Hunk& edit : diff_lines(before, after, 0)) {
    const LineRange replaced = move_range({edit.old_offset, edit.old_count}, differences).range;
    keep_up_to(replaced.offset);
    for (const auto& [origin, line] : edit.lines) {
      if (origin == '+') append(line);
    }
    next = std::max(next, replaced.end());
  }
  keep_up_to(kept.size());
  return text;
}

}  // namespace galley::changes
