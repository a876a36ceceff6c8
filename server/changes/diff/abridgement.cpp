#include "changes/diff/abridgement.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstring>
#include <unordered_map>

namespace galley::changes {
namespace {

using Texts = std::vector<std::string_view>;

constexpr size_t fewest_lines_to_abridge = 100'000;
/// Git's heuristics for placing a change look up to 120 lines away from it.
constexpr size_t heuristics_reach = 128;
/// This many lines stay at each end of a shared run.
constexpr size_t gap_margin = 2 * heuristics_reach;
/// Git takes shortcuts in a longer rewrite, and they depend on the size of the whole text.
constexpr size_t exact_rewrite_limit = 256;
constexpr size_t probe_lines = 32;

size_t count_newlines(std::string_view text) {
  return static_cast<size_t>(std::ranges::count(text, '\n'));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, size_of_lines(text, 1));
  text.remove_prefix(line.size());
  return line;
}

/// The size of the whole lines that all the texts start with.
size_t shared_start(const Texts& texts) {
  std::string_view shared = texts.front();
  for (const std::string_view text : texts) {
    if (text.data() == shared.data() && text.size() >= shared.size()) continue;
    shared = {shared.begin(), std::ranges::mismatch(shared, text).in1};
  }
  return shared.rfind('\n') + 1;
}

/// The size of the whole lines that all the texts end with, less the first of them.
size_t shared_end(const Texts& texts) {
  std::string_view shared = texts.front();
  for (const std::string_view text : texts) {
    const auto start = std::mismatch(shared.rbegin(), shared.rend(), text.rbegin(), text.rend());
    shared = {start.first.base(), shared.end()};
  }
  return shared.size() - size_of_lines(shared, 1);
}

/// Where lines that are `skipped` lines into the first text are in another, or `npos`.
size_t find_probe(std::string_view text, std::string_view probe, size_t skipped) {
  // In text that repeats itself, the first occurrence is rarely the right one.
  const size_t level = size_of_lines(text, skipped);
  if (level > 0 && text.substr(level - 1).starts_with(probe)) return level;
  // A longer insertion is found once more lines are skipped.
  text = text.substr(0, size_of_lines(text, 4 * (skipped + probe_lines)));
  if (text.empty()) return std::string_view::npos;
  // Unlike `find`, this takes linear time on repetitive text.
  const void* found = ::memmem(text.data(), text.size(), probe.data(), probe.size());
  if (found == nullptr) return std::string_view::npos;
  return static_cast<size_t>(static_cast<const char*>(found) - text.data()) + 1;
}

/// For texts that start differently: how far into each they agree again, which may be its end.
std::vector<size_t> sizes_of_difference(const Texts& texts) {
  std::vector<size_t> sizes(texts.size());
  for (size_t skipped = 8;; skipped *= 2) {
    const std::string_view first = texts.front();
    const size_t start = size_of_lines(first, skipped);
    if (start == first.size()) break;
    // The newline before it makes the probe match whole lines.
    const std::string_view probe =
        first.substr(start - 1, size_of_lines(first.substr(start), probe_lines) + 1);
    std::ranges::transform(texts, sizes.begin(),
                           [&](std::string_view text) { return find_probe(text, probe, skipped); });
    if (std::ranges::count(sizes, std::string_view::npos) == 0) return sizes;
  }
  std::ranges::transform(texts, sizes.begin(), [](std::string_view text) { return text.size(); });
  return sizes;
}

struct Comparison {
  /// Each run of lines that all the texts share, as a part of each text.
  std::vector<Texts> shared;
  /// The parts between those runs.
  Texts changed;
};

/// Like git, it takes the shared start and the shared end first.
Comparison compare_texts(Texts rest) {
  Comparison result;
  const auto take_shared_start = [&] {
    const size_t size = shared_start(rest);
    Texts& run = result.shared.emplace_back();
    for (std::string_view& text : rest) {
      run.push_back(text.substr(0, size));
      text.remove_prefix(size);
    }
  };
  take_shared_start();
  Texts ends;
  const size_t end_size = shared_end(rest);
  for (std::string_view& text : rest) {
    ends.push_back(text.substr(text.size() - end_size));
    text.remove_suffix(end_size);
  }
  while (!std::ranges::all_of(rest, [](std::string_view text) { return text.empty(); })) {
    const std::vector<size_t> sizes = sizes_of_difference(rest);
    for (size_t side = 0; side < rest.size(); ++side) {
      result.changed.push_back(rest[side].substr(0, sizes[side]));
      rest[side].remove_prefix(sizes[side]);
    }
    take_shared_start();
  }
  result.shared.push_back(std::move(ends));
  return result;
}

/// Git passes over a line that occurs this often, where it lies among lines that have changed.
size_t frequent_count(size_t lines) {
  const auto bits = static_cast<size_t>(std::bit_width(lines));
  return std::min<size_t>(size_t{1} << ((bits + 1) / 2), 1024);
}

/// How many copies of each changed line must stay, for git to find it as rare or frequent as it is.
std::unordered_map<std::string_view, size_t> copies_to_keep(std::string_view whole,
                                                            const Texts& changed) {
  std::unordered_map<std::string_view, size_t> copies;
  for (std::string_view part : changed) {
    while (!part.empty()) {
      copies.try_emplace(take_line(part));
    }
  }
  const size_t frequent = frequent_count(count_newlines(whole));
  while (!whole.empty()) {
    if (const auto found = copies.find(take_line(whole)); found != copies.end()) ++found->second;
  }
  for (auto& [line, count] : copies) {
    count = count >= frequent ? frequent : 1;
  }
  return copies;
}

bool is_long_rewrite(const std::vector<Hunk>& hunks) {
  const auto [added, removed] = count_lines(hunks);
  return added > 0 && removed > 0 && added + removed > exact_rewrite_limit;
}

/// Git ends a hunk's header with the nearest such line above it.
bool is_heading(std::string_view line) {
  const auto first = static_cast<unsigned char>(line.front());
  return (first < 0x80 && std::isalpha(first) != 0) || first == '_' || first == '$';
}

}  // namespace

size_t size_of_lines(std::string_view text, size_t count) {
  size_t size = 0;
  for (; count > 0 && size < text.size(); --count) {
    size = std::min(text.find('\n', size), text.size() - 1) + 1;
  }
  return size;
}

Abridgement::Abridgement(std::vector<std::string_view> texts) : texts_(std::move(texts)) {
  if (size_of_lines(texts_.front(), fewest_lines_to_abridge) == texts_.front().size()) return;
  const Comparison comparison = compare_texts(texts_);
  for (const Texts& run : comparison.shared) {
    const size_t lines = count_newlines(run.front());
    if (lines < 3 * gap_margin) continue;
    const size_t start = size_of_lines(run.front(), gap_margin);
    const size_t end = size_of_lines(run.front(), lines - gap_margin);
    Gap gap{.content = run.front().substr(start, end - start),
            .removed_lines = lines - 2 * gap_margin};
    for (size_t side = 0; side < texts_.size(); ++side) {
      gap.offsets.push_back(static_cast<size_t>(run[side].data() - texts_[side].data()) + start);
    }
    gaps_.push_back(std::move(gap));
  }
  if (gaps_.empty()) return;
  choose_stand_ins(comparison.changed);
  number_lines();
}

void Abridgement::choose_stand_ins(const Texts& changed) {
  auto copies = copies_to_keep(texts_.front(), changed);
  for (Gap& gap : gaps_) {
    std::string_view heading;
    for (std::string_view rest = gap.content; !rest.empty();) {
      const std::string_view line = take_line(rest);
      if (is_heading(line)) heading = line;
      const auto wanted = copies.find(line);
      if (wanted == copies.end()) continue;
      gap.stand_in += line;
      if (--wanted->second == 0) copies.erase(wanted);
    }
    gap.stand_in += heading;
    gap.stand_in_lines = count_newlines(gap.stand_in);
    gap.removed_lines -= std::min(gap.stand_in_lines, gap.removed_lines);
    if (gap.removed_lines > 0) continue;
    gap.stand_in = gap.content;
    gap.stand_in_lines = count_newlines(gap.content);
  }
}

void Abridgement::number_lines() {
  for (size_t side = 0; side < texts_.size(); ++side) {
    size_t offset = 0;
    size_t line = 0;
    for (Gap& gap : gaps_) {
      line += count_newlines(texts_[side].substr(offset, gap.offsets[side] - offset));
      gap.lines.push_back(line);
      line += gap.stand_in_lines;
      offset = gap.offsets[side] + gap.content.size();
    }
  }
}

std::string Abridgement::text(size_t side, std::string_view marker) const {
  std::string result;
  size_t offset = 0;
  for (const Gap& gap : gaps_) {
    result += texts_[side].substr(offset, gap.offsets[side] - offset);
    result.append(gap.stand_in).append(marker);
    offset = gap.offsets[side] + gap.content.size();
  }
  result += texts_[side].substr(offset);
  return result;
}

bool Abridgement::allows(size_t side, const std::vector<Hunk>& hunks) const {
  auto next = hunks.begin();
  size_t removed = 0;
  size_t added = 0;
  for (const Gap& gap : gaps_) {
    const size_t start = gap.lines.front();
    const size_t end = start + gap.stand_in_lines;
    const auto first = next;
    for (; next != hunks.end() && next->old_offset < end + heuristics_reach; ++next) {
      if (next->old_offset + next->old_count + heuristics_reach > start) return false;
      removed += next->old_count;
      added += next->new_count;
    }
    if (start - removed + added != gap.lines[side] || is_long_rewrite({first, next})) return false;
  }
  return !is_long_rewrite({next, hunks.end()});
}

size_t Abridgement::lines_removed_before(size_t line) const {
  size_t count = 0;
  for (const Gap& gap : gaps_) {
    if (gap.lines.front() < line) count += gap.removed_lines;
  }
  return count;
}

std::optional<std::string> Abridgement::restore(std::string_view merged,
                                                std::string_view marker) const {
  std::string result;
  result.reserve(merged.size() + texts_.front().size());
  for (const Gap& gap : gaps_) {
    const size_t end = merged.find(marker);
    if (end == std::string_view::npos || !merged.substr(0, end).ends_with(gap.stand_in))
      return std::nullopt;
    result.append(merged.substr(0, end - gap.stand_in.size())).append(gap.content);
    merged.remove_prefix(end + marker.size());
  }
  if (merged.find(marker) != std::string_view::npos) return std::nullopt;
  result += merged;
  return result;
}

}  // namespace galley::changes
