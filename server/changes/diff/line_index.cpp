#include "changes/diff/line_index.hpp"

#include <algorithm>
#include <stdexcept>

namespace galley::changes {

constexpr size_t lines_between_starts = 32;

LineIndex::LineIndex(std::string_view text) : text_(text) {
  for (size_t start = 0; start < text.size(); start = next_start(start)) {
    if (size_++ % lines_between_starts == 0) starts_.push_back(start);
  }
}

std::string_view LineIndex::lines(size_t first, size_t count) const {
  if (count == 0) return {};
  if (first >= size_ || count > size_ - first) throw std::out_of_range("the text has no such line");
  const size_t start = start_of(first);
  return text_.substr(start, next_start(start_of(first + count - 1)) - start);
}

size_t LineIndex::start_of(size_t line) const {
  size_t start = starts_[line / lines_between_starts];
  for (size_t skipped = 0; skipped < line % lines_between_starts; ++skipped) {
    start = next_start(start);
  }
  return start;
}

size_t LineIndex::next_start(size_t start) const {
  return std::min(text_.find('\n', start), text_.size() - 1) + 1;
}

}  // namespace galley::changes
