#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Line diffs and merges of text in any ASCII-based encoding. Bytes are never converted.
namespace galley::changes {

struct HunkLine {
  /// The origin is ' ', '-' or '+', as in a unified diff.
  char origin = ' ';
  /// The text includes its line ending, which only a file's last line can lack.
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

/// Sets a hunk's counts and header from its offsets and lines.
void recount(Hunk& hunk);

/// Applies to `before` those hunks whose flag in `chosen` is set.
std::string apply_hunks(std::string_view before, const std::vector<Hunk>& hunks,
                        const std::vector<bool>& chosen);

/// Formats a hunk as in a unified diff.
std::string format_hunk(const Hunk& hunk);
/// Returns the part of a git patch that follows a binary file's header.
std::string binary_patch(std::string_view before, std::string_view after);

struct TextMerge {
  /// The text has conflict markers unless the merge is clean.
  std::string text;
  bool is_clean = false;
};

TextMerge merge_text(std::string_view base, std::string_view proposed, std::string_view current);
/// Like `merge_text`, but takes the lines of `current` wherever the two conflict.
std::string merge_preferring_current(std::string_view base, std::string_view proposed,
                                     std::string_view current);

}  // namespace galley::changes
