#pragma once

#include <optional>
#include <string>

namespace galley::rpc {

struct Line {
  std::string text;
  /// The line passed the limit, so `text` has only its start and the rest is skipped.
  bool is_too_long = false;
};

/// Splits a descriptor's input into lines of bounded length. One thread uses it.
class LineReader {
 public:
  LineReader(int fd, size_t limit) : fd_(fd), limit_(limit) {}

  /// Returns nothing at the end of input. Returns a long line as soon as it passes the limit.
  std::optional<Line> next();

 private:
  bool fill();

  int fd_;
  size_t limit_;
  std::string unread_;
  bool skipping_ = false;
};

}  // namespace galley::rpc
