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
  /// Returns the lines that have the error's text, without that text, whose words name no file.
  static std::string lines_with_error(std::string_view text);

  /// This is the output's unfinished last line, since a line may span chunks.
  std::string tail_;
  std::string error_lines_;
};

}  // namespace galley::sandbox
