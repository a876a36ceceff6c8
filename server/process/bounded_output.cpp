#include "process/bounded_output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace galley::process {

void BoundedOutput::append(std::string_view bytes) {
  total_ += bytes.size();
  const size_t for_head = std::min(bytes.size(), part_size_ - head_.size());
  head_ += bytes.substr(0, for_head);
  bytes.remove_prefix(for_head);
  tail_ += last_bytes(bytes, part_size_);
  tail_.erase(0, tail_.size() - std::min(tail_.size(), part_size_));
}

std::string BoundedOutput::text(std::string_view remark) const {
  const std::uint64_t left_out = total_ - head_.size() - tail_.size();
  std::string text = left_out == 0
                         ? head_ + tail_
                         : fmt::format("{}\n[{} left out]\n{}{}{}", head_, size_text(left_out),
                                       remark, remark.empty() ? "" : "\n", tail_);
  // NULs separate the names that `find -print0` lists, but otherwise mean binary data.
  const auto nuls = static_cast<size_t>(std::ranges::count(text, '\0'));
  if (nuls > text.size() / 2 || (nuls > 0 && to_utf8(text).size() > text.size() + 8)) {
    return fmt::format("[{} of binary output]\n", size_text(total_));
  }
  std::ranges::replace(text, '\0', '\n');
  return text;
}

}  // namespace galley::process
