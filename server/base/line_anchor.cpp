#include "base/line_anchor.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace galley {
namespace {

using LineHashes = std::vector<std::uint32_t>;

constexpr size_t anchor_neighbours = 3;
/// This many lines may be inserted between an anchor's first and last.
constexpr size_t anchor_growth = 50;

/// FNV-1a of the visible ASCII, so that indentation, line endings and charsets make no difference.
LineHashes hash_each_line(std::string_view text) {
  LineHashes hashes;
  for (const std::string_view line : split_lines(text)) {
    std::uint32_t hash = 2166136261U;
    for (const char character : line) {
      const auto byte = static_cast<unsigned char>(character);
      if (byte > ' ' && byte < 0x80) hash = (hash ^ byte) * 16777619U;
    }
    hashes.push_back(hash);
  }
  return hashes;
}

std::vector<LineSpan> occurrences_of(const LineHashes& wanted, const LineHashes& text) {
  std::vector<LineSpan> spans;
  for (size_t start = 0; start < text.size(); ++start) {
    if (text[start] != wanted.front()) continue;
    const size_t limit = std::min(text.size(), start + wanted.size() + anchor_growth);
    size_t found = 0;
    size_t next = start;
    for (; next < limit && found < wanted.size(); ++next) {
      if (text[next] == wanted[found]) ++found;
    }
    if (found == wanted.size()) spans.push_back({start + 1, next});
  }
  return spans;
}

size_t shared_neighbours(const LineAnchor& anchor, const LineHashes& text, LineSpan span) {
  size_t count = 0;
  for (size_t step = 0; step < anchor.above.size() && step + 1 < span.first; ++step) {
    if (text[span.first - 2 - step] == anchor.above[step]) ++count;
  }
  for (size_t step = 0; step < anchor.below.size() && span.last + step < text.size(); ++step) {
    if (text[span.last + step] == anchor.below[step]) ++count;
  }
  return count;
}

}  // namespace

LineAnchor anchor_at(std::string_view text, LineSpan span) {
  const LineHashes hashes = hash_each_line(text);
  LineAnchor anchor{.span = span};
  if (span.first == 0 || span.last < span.first || span.last > hashes.size()) return anchor;
  for (size_t line = span.first; line <= span.last; ++line) {
    anchor.lines.push_back(hashes[line - 1]);
  }
  for (size_t step = 1; step <= anchor_neighbours; ++step) {
    if (step < span.first) anchor.above.push_back(hashes[span.first - 1 - step]);
    if (span.last + step <= hashes.size()) anchor.below.push_back(hashes[span.last - 1 + step]);
  }
  for (const LineSpan copy : occurrences_of(anchor.lines, hashes)) {
    if (copy.first == span.first) continue;
    ++anchor.copies;
    anchor.neighbours_of_copy =
        std::max(anchor.neighbours_of_copy, shared_neighbours(anchor, hashes, copy));
  }
  return anchor;
}

std::optional<LineSpan> find_anchor(const LineAnchor& anchor, std::string_view text) {
  if (anchor.lines.empty()) return anchor.span;
  const LineHashes hashes = hash_each_line(text);
  const std::vector<LineSpan> spans = occurrences_of(anchor.lines, hashes);
  if (spans.empty()) return std::nullopt;
  const auto likeness = [&](LineSpan span) {
    const auto distance =
        std::max(span.first, anchor.span.first) - std::min(span.first, anchor.span.first);
    return std::pair(shared_neighbours(anchor, hashes, span),
                     hashes.size() + anchor.span.first - distance);
  };
  const LineSpan best = std::ranges::max(spans, {}, likeness);
  // If one occurrence has gone, the best of the rest may be only a copy.
  if (spans.size() <= anchor.copies && likeness(best).first <= anchor.neighbours_of_copy)
    return std::nullopt;
  return best;
}

}  // namespace galley
