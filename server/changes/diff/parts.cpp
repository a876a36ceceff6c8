#include "changes/diff/parts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/diff/word_diff.hpp"

namespace galley::changes {
namespace {

std::string_view text_in_range(const LineIndex& index, LineRange range) {
  return index.lines(range.offset, range.count);
}

bool is_range_within(LineRange range, size_t first, size_t end) {
  return range.offset >= first && range.offset <= end && range.count <= end - range.offset;
}

}  // namespace

Part part_of(const Hunk& hunk) {
  const auto is_changed = [](const HunkLine& line) { return line.origin != ' '; };
  const auto& lines = hunk.lines;
  const auto leading = static_cast<size_t>(std::ranges::find_if(lines, is_changed) - lines.begin());
  const auto trailing =
      static_cast<size_t>(std::find_if(lines.rbegin(), lines.rend(), is_changed) - lines.rbegin());
  return {{hunk.old_offset + leading, hunk.old_count - leading - trailing},
          {hunk.new_offset + leading, hunk.new_count - leading - trailing}};
}

TextPair::TextPair(std::string before, std::string after)
    : before_(std::move(before)),
      after_(std::move(after)),
      old_lines_(before_),
      new_lines_(after_) {}

std::string_view TextPair::removed_by(const Part& part) const {
  return text_in_range(old_lines_, part.before);
}

std::string_view TextPair::proposed_by(const Part& part) const {
  return text_in_range(new_lines_, part.after);
}

std::string_view TextPair::added_by(const Part& part) const {
  return part.edit ? std::string_view(*part.edit) : proposed_by(part);
}

std::string_view TextPair::line_ending() const {
  const bool has_proposed_ending = !new_lines_.empty() && new_lines_.front().ends_with('\n');
  const auto& lines = has_proposed_ending ? new_lines_ : old_lines_;
  return !lines.empty() && lines.front().ends_with("\r\n") ? "\r\n" : "\n";
}

bool TextPair::is_covered_by(std::span<const Part> parts) const {
  size_t old_next = 0;
  size_t new_next = 0;
  const auto is_equal_up_to = [&](size_t old_end, size_t new_end) {
    return text_in_range(old_lines_, {old_next, old_end - old_next}) ==
           text_in_range(new_lines_, {new_next, new_end - new_next});
  };
  for (const Part& part : parts) {
    if (!is_range_within(part.before, old_next, old_lines_.size()) ||
        !is_range_within(part.after, new_next, new_lines_.size()) ||
        !is_equal_up_to(part.before.offset, part.after.offset))
      return false;
    old_next = part.before.end();
    new_next = part.after.end();
  }
  return is_equal_up_to(old_lines_.size(), new_lines_.size());
}

std::string TextPair::apply(std::span<const Part> parts, const std::vector<bool>& chosen) const {
  std::string text;
  // A side's first line has the BOM, and its last may lack an ending. Either can end up elsewhere.
  const auto append = [&](std::string_view lines, size_t offset) {
    if (!lines.empty() && !text.empty() && !text.ends_with('\n')) text += line_ending();
    text += offset == 0 ? without_bom(lines) : lines;
  };
  size_t next = 0;
  bool has_bom = (before_.empty() ? after_ : before_).starts_with(byte_order_mark);
  for (size_t index = 0; index < parts.size(); ++index) {
    if (!chosen.at(index)) continue;
    const Part& part = parts[index];
    if (index == 0 && part.before.offset == 0) has_bom = after_.starts_with(byte_order_mark);
    append(text_in_range(old_lines_, {next, part.before.offset - next}), next);
    append(added_by(part), part.after.offset);
    next = part.before.end();
  }
  append(text_in_range(old_lines_, {next, old_lines_.size() - next}), next);
  return has_bom ? std::string(byte_order_mark) + text : text;
}

Hunk TextPair::hunk_of(const Part& part, size_t context) const {
  const size_t leading = std::min({context, part.before.offset, part.after.offset});
  const size_t end = std::min(part.before.end() + context, old_lines_.size());
  Hunk hunk{.old_offset = part.before.offset - leading, .new_offset = part.after.offset - leading};
  size_t next = hunk.old_offset;
  const auto add_context = [&](size_t up_to) {
    for (; next < up_to; ++next) {
      hunk.lines.push_back({' ', std::string(old_lines_[next])});
    }
  };
  for (const Hunk& run : diff_lines(removed_by(part), added_by(part), 0)) {
    add_context(part.before.offset + run.old_offset);
    hunk.lines.insert(hunk.lines.end(), run.lines.begin(), run.lines.end());
    next += run.old_count;
  }
  add_context(end);
  recount(hunk);
  return hunk;
}

std::vector<Part> TextPair::split(const Part& part) const {
  if (part.edit) return {part};
  std::vector<Part> runs;
  for (const Hunk& run : diff_lines(removed_by(part), proposed_by(part), 0)) {
    runs.push_back({{part.before.offset + run.old_offset, run.old_count},
                    {part.after.offset + run.new_offset, run.new_count}});
  }
  if (runs.empty()) return {part};
  return runs.size() > 1 ? runs : split_into_lines(runs.front());
}

/// Between two pairs of similar lines, the others are paired by their position.
std::vector<Part> TextPair::split_into_lines(const Part& part) const {
  std::vector<Part> parts;
  LinePair next;
  const auto add_up_to = [&](LinePair end) {
    while (next.removed < end.removed || next.added < end.added) {
      const size_t removed = next.removed < end.removed ? 1 : 0;
      const size_t added = next.added < end.added ? 1 : 0;
      parts.push_back(
          {{part.before.offset + next.removed, removed}, {part.after.offset + next.added, added}});
      next = {next.removed + removed, next.added + added};
    }
  };
  for (const LinePair pair :
       pair_lines(split_lines(removed_by(part)), split_lines(proposed_by(part)))) {
    add_up_to(pair);
    add_up_to({pair.removed + 1, pair.added + 1});
  }
  add_up_to({part.before.count, part.after.count});
  return parts;
}

Part TextPair::trimmed(Part part) const {
  const LineIndex added(added_by(part));
  LineRange kept{0, added.size()};
  const auto is_unchanged = [&](bool at_end) {
    const auto at = [&](LineRange range) { return at_end ? range.end() - 1 : range.offset; };
    return std::min({part.before.count, part.after.count, kept.count}) > 0 &&
           old_lines_[at(part.before)] == new_lines_[at(part.after)] &&
           old_lines_[at(part.before)] == added[at(kept)];
  };
  for (const bool at_end : {false, true}) {
    while (is_unchanged(at_end)) {
      for (LineRange* range : {&part.before, &part.after, &kept}) {
        *range = {range->offset + (at_end ? 0 : 1), range->count - 1};
      }
    }
  }
  std::string edit(text_in_range(added, kept));
  part.edit = edit == proposed_by(part) ? std::nullopt : std::optional(std::move(edit));
  return part;
}

std::optional<std::vector<Part>> move_parts(std::vector<Part> parts, const TextPair& from,
                                            const TextPair& to) {
  const std::vector<Part> originals = parts;
  for (const Hunk& edit : diff_lines(from.before(), to.before(), 0)) {
    for (size_t index = 0; index < parts.size(); ++index) {
      if (edit.old_offset + edit.old_count > originals[index].before.offset) continue;
      for (LineRange* range : {&parts[index].before, &parts[index].after}) {
        range->offset = range->offset + edit.new_count - edit.old_count;
      }
    }
  }
  const auto has_same_lines = [&](const Part& original, const Part& moved) {
    return from.removed_by(original) == to.removed_by(moved) &&
           from.proposed_by(original) == to.proposed_by(moved);
  };
  if (!to.is_covered_by(parts) || !std::ranges::equal(originals, parts, has_same_lines))
    return std::nullopt;
  return parts;
}

}  // namespace galley::changes
