#pragma once

#include <string_view>
#include <vector>

namespace galley::changes {

/// Finds the lines of a text by number. It keeps only some of their starts, since a view of each
/// line can take many times the memory of the text. The text must outlive it.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text);

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::string_view front() const { return lines(0, 1); }
  std::string_view operator[](size_t line) const { return lines(line, 1); }
  /// Returns them with their endings. Throws if the text has too few.
  std::string_view lines(size_t first, size_t count) const;

 private:
  size_t start_of(size_t line) const;
  size_t next_start(size_t start) const;

  std::string_view text_;
  size_t size_ = 0;
  std::vector<size_t> starts_;
};

}  // namespace galley::changes
