#pragma once

#include <span>
#include <string_view>
#include <vector>

/// Compares lines that a diff has already found to differ.
namespace galley::changes {

/// The positions of a removed line and of the added line that is its new version.
struct LinePair {
  size_t removed = 0;
  size_t added = 0;
};

/// Returns, in order, the lines that have much of their text in common.
std::vector<LinePair> pair_lines(std::span<const std::string_view> removed,
                                 std::span<const std::string_view> added);

struct WordRun {
  std::string_view text;
  bool is_changed = false;
};

/// Joining either side's runs gives its line back.
struct WordDiff {
  std::vector<WordRun> removed;
  std::vector<WordRun> added;
};

/// The lines must lack their endings.
WordDiff diff_words(std::string_view removed, std::string_view added);

}  // namespace galley::changes
