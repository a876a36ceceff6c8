#include "tools/text/seen_file.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "changes/diff/abridgement.hpp"
#include "galley/sandbox/error.hpp"
#include "tools/text/long_lines.hpp"

namespace galley::tools {
namespace {

[[noreturn]] void refuse_loss(std::string_view text, size_t offset) {
  const std::string_view above = text.substr(0, offset);
  const size_t line = static_cast<size_t>(std::ranges::count(above, '\n')) + 1;
  const size_t column = offset - (above.rfind('\n') + 1) + 1;
  throw Error(
      "Nothing changed: you have read only a part of the file, and this would drop text that you "
      "have not seen. Edit only the lines that you mean to change, or read it first. {}",
      column > 1 ? CutLine{line, column}.advice() : fmt::format("Go on with offset {}.", line));
}

}  // namespace

SeenFile::SeenFile(std::string_view stored) {
  const size_t colon = stored.find(':');
  hash_ = stored.substr(0, colon);
  was_read_ = colon != std::string_view::npos;
  if (!was_read_) return;
  const std::vector<std::string> numbers = split(stored.substr(colon + 1), ' ');
  for (size_t index = 0; index + 1 < numbers.size(); index += 2) {
    unseen_.push_back(
        {parse_count(numbers[index]).value_or(0), parse_count(numbers[index + 1]).value_or(0)});
  }
}

std::string SeenFile::stored() const {
  std::string text = was_read_ ? hash_ + ":" : hash_;
  for (const auto& [start, end] : unseen_) {
    text += fmt::format("{} {} ", start, end);
  }
  return text;
}

void SeenFile::add_shown(size_t start, size_t end, size_t size) {
  if (!std::exchange(was_read_, true)) unseen_ = {{0, size}};
  std::vector<Range> left;
  for (const Range& range : unseen_) {
    if (range.start < start) left.push_back({range.start, std::min(range.end, start)});
    if (range.end > end) left.push_back({std::max(range.start, end), range.end});
  }
  unseen_ = std::move(left);
}

void SeenFile::follow_edit(std::string hash, std::string_view before, std::string_view after) {
  hash_ = std::move(hash);
  const auto start = static_cast<size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  before.remove_prefix(start);
  after.remove_prefix(start);
  const auto ends = std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend());
  const size_t old_end = start + static_cast<size_t>(before.rend() - ends.first);
  const size_t new_end = start + static_cast<size_t>(after.rend() - ends.second);
  // A range that reaches into the changed part takes in all of it.
  for (Range& range : unseen_) {
    range.start =
        range.start >= old_end ? range.start - old_end + new_end : std::min(range.start, start);
    if (range.end > start) range.end = std::max(range.end, old_end) - old_end + new_end;
  }
  std::erase_if(unseen_, [](const Range& range) { return range.start >= range.end; });
}

/// Lines are counted rather than diffed, since a diff may take a lost line for its seen twin.
void SeenFile::require_unseen_kept(std::string_view before, std::string_view after) const {
  if (unseen_.empty()) return;
  std::map<std::string_view, std::ptrdiff_t> gained;
  for (const std::string_view line : split_lines(after)) {
    ++gained[without_ending(line)];
  }
  const auto line_from = [&](size_t start) {
    return before.substr(start, changes::size_of_lines(before.substr(start), 1));
  };
  for (size_t start = 0; start < before.size(); start += line_from(start).size()) {
    const auto kept = gained.find(without_ending(line_from(start)));
    if (kept != gained.end()) --kept->second;
  }
  for (const Range& range : unseen_) {
    size_t start = before.substr(0, range.start).rfind('\n') + 1;
    for (; start < std::min(range.end, before.size()); start += line_from(start).size()) {
      const auto kept = gained.find(without_ending(line_from(start)));
      if (kept == gained.end() || kept->second < 0)
        refuse_loss(before, std::max(start, range.start));
    }
  }
}

}  // namespace galley::tools
