#pragma once

#include "galley/sandbox/command.hpp"
#include "galley/sandbox/foreign_files.hpp"

namespace galley::sandbox {

/// Watches one command's output for EOVERFLOW, whose text says nothing of its cause in an overlay.
class OverflowAdvice {
 public:
  void read(std::string_view chunk);
  /// Makes foreign files changeable if the error came up. Returns what to add to the output, or "".
  std::string finish(const DraftBackend& draft, const Outcome& outcome) const;

 private:
  /// This is the end of the output so far, since the text may span two chunks.
  std::string tail_;
  bool has_seen_error_ = false;
};

}  // namespace galley::sandbox
