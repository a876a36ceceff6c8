#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Line diffs and merges of text in any ASCII-based encoding. Bytes are never converted.
namespace galley::changes {

struct HunkLine {
  /// ' ', '-' or '+'.
  char origin = ' ';
  /// With its line ending, which only a file's last line can lack.
  std::string text;
};

struct Hunk {
  /// How many lines of each side come before the hunk.
  size_t old_offset = 0;
  size_t new_offset = 0;
  size_t old_count = 0;
  size_t new_count = 0;
  /// The `@@` line, without its ending.
  std::string header;
  std::vector<HunkLine> lines;
};

std::vector<Hunk> diff_lines(std::string_view before, std::string_view after, unsigned context = 3);

struct LineCounts {
  size_t added = 0;
  size_t removed = 0;
};

LineCounts count_lines(const std::vector<Hunk>& hunks);

/// `before` with those of its hunks applied whose flag in `chosen` is set.
std::string apply_hunks(std::string_view before, const std::vector<Hunk>& hunks,
                        const std::vector<bool>& chosen);

/// The hunk as a unified diff has it.
std::string format_hunk(const Hunk& hunk);
/// The part of a git patch that follows the header of a binary file.
std::string binary_patch(std::string_view before, std::string_view after);

struct TextMerge {
  /// With conflict markers unless it is clean.
  std::string text;
  bool is_clean = false;
};

TextMerge merge_text(std::string_view base, std::string_view proposed, std::string_view current);

}  // namespace galley::changes
