#include "mcp/stream_position.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace galley::mcp {
namespace {

/// Only lines of data are longer, and those are not needed here.
constexpr size_t field_line_limit = 8192;
constexpr size_t longest_retry_ms = 3'600'000;

}  // namespace

void StreamPosition::feed(std::string_view bytes) {
  for (const std::string_view piece : split_lines(bytes)) {
    line_ += piece.substr(0, field_line_limit - line_.size());
    if (piece.ends_with('\n')) take_line(without_ending(without_bom(std::exchange(line_, ""))));
  }
}

void StreamPosition::reconnect() {
  line_.clear();
  next_id_ = last_id_;
}

void StreamPosition::take_line(std::string_view line) {
  if (line.empty()) last_id_ = next_id_;
  const std::string_view value = trim(line.substr(line.find(':') + 1));
  // The id goes into a header.
  const bool is_plain = std::ranges::none_of(value, [](unsigned char byte) { return byte < ' '; });
  if (line.starts_with("id:") && is_plain) next_id_ = value;
  if (!line.starts_with("retry:")) return;
  if (const auto count = parse_count(value))
    pause_ = std::chrono::milliseconds(std::min(*count, longest_retry_ms));
}

}  // namespace galley::mcp
