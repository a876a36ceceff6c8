#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace galley::process {

/// Keeps the start and the end of any amount of output. It does no locking.
class BoundedOutput {
 public:
  /// Keeps up to `part_size` bytes of the start, and as many of the end.
  explicit BoundedOutput(size_t part_size = size_t{8} * 1024) : part_size_(part_size) {}

  bool empty() const { return total_ == 0; }
  bool is_cut() const { return total_ > head_.size() + tail_.size(); }
  void append(std::string_view bytes);
  /// The output, with a note in place of what was left out. A `remark` follows that note.
  std::string text(std::string_view remark = "") const;

 private:
  size_t part_size_;
  std::string head_;
  std::string tail_;
  std::uint64_t total_ = 0;
};

}  // namespace galley::process
