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

/// Copies a text's lines to a result, in their order and each at most once.
class LineCopier {
 public:
  LineCopier(std::string_view source, std::string& result)
      : lines_(split_lines(source)), result_(result) {}

  void skip_to(size_t offset) { next_ = std::max(next_, offset); }
  void copy_rest() { copy_up_to(lines_.size()); }
  void copy_up_to(size_t end) {
    for (; next_ < end; ++next_) {
      const std::string_view line = lines_.at(next_);
      if (!result_.empty() && !result_.ends_with('\n'))
        result_ += line.ends_with("\r\n") ? "\r\n" : "\n";
      result_ += line;
    }
  }

 private:
  std::vector<std::string_view> lines_;
  std::string& result_;
  size_t next_ = 0;
};

bool is_insertion_within(const Hunk& difference, const Hunk& edit) {
  return difference.old_count == 0 && edit.old_offset < difference.old_offset &&
         difference.old_offset < edit.old_offset + edit.old_count;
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
  std::string text;
  LineCopier kept(target, text);
  LineCopier edited(after, text);
  for (const Hunk& edit : diff_lines(before, after, 0)) {
    const LineRange replaced = move_range({edit.old_offset, edit.old_count}, differences).range;
    kept.copy_up_to(replaced.offset);
    edited.skip_to(edit.new_offset);
    // The edit was made without the lines that only `target` has, so it does not replace them.
    for (const Hunk& difference : differences) {
      if (!is_insertion_within(difference, edit)) continue;
      edited.copy_up_to(edit.new_offset +
                        std::min(difference.old_offset - edit.old_offset, edit.new_count));
      kept.skip_to(difference.new_offset);
      kept.copy_up_to(difference.new_offset + difference.new_count);
    }
    edited.copy_up_to(edit.new_offset + edit.new_count);
    kept.skip_to(replaced.end());
  }
  kept.copy_rest();
  return text;
}

}  // namespace galley::changes
