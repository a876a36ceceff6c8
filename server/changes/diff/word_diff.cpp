#include "changes/diff/word_diff.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <optional>

#include "base/characters.hpp"
#include "base/text.hpp"
#include "changes/diff/hunks.hpp"

namespace galley::changes {
namespace {

using LineWords = std::vector<std::string_view>;

/// Pairing compares each removed line with each added one.
constexpr size_t line_comparison_limit = 2500;
constexpr size_t paired_line_size_limit = 10000;
constexpr double least_similarity = 0.4;

/// Scripts that are written without spaces, such as Chinese, have characters of three bytes.
bool is_word_letter(std::string_view character) {
  const auto first = static_cast<unsigned char>(character.front());
  return character.size() == 2 || std::isalnum(first) != 0 || first == '_';
}

LineWords words_of_line(std::string_view line) {
  LineWords words;
  while (!line.empty()) {
    size_t size = first_character(line).size();
    if (is_word_letter(first_character(line))) {
      while (size < line.size() && is_word_letter(first_character(line.substr(size)))) {
        size += first_character(line.substr(size)).size();
      }
    }
    words.push_back(line.substr(0, size));
    line.remove_prefix(size);
  }
  return words;
}

/// Spaces are left out, since any two lines have those in common.
std::vector<LineWords> sorted_words_of(std::span<const std::string_view> lines) {
  std::vector<LineWords> all;
  for (const std::string_view line : lines) {
    LineWords& words =
        all.emplace_back(line.size() <= paired_line_size_limit ? words_of_line(line) : LineWords());
    std::erase_if(words, [](std::string_view word) { return trim(word).empty(); });
    std::ranges::sort(words);
  }
  return all;
}

double size_of_words(const LineWords& words) {
  size_t size = 0;
  for (const std::string_view word : words) {
    size += word.size();
  }
  return static_cast<double>(size);
}

/// Returns the share of their text that two lines have in common, or zero if that is too little.
double line_similarity(const LineWords& left, const LineWords& right) {
  LineWords shared;
  std::ranges::set_intersection(left, right, std::back_inserter(shared));
  if (shared.empty()) return 0;
  const double share = 2 * size_of_words(shared) / (size_of_words(left) + size_of_words(right));
  return share >= least_similarity ? share : 0;
}

std::vector<LinePair> pair_by_position(const std::vector<LineWords>& removed,
                                       const std::vector<LineWords>& added) {
  std::vector<LinePair> pairs;
  for (size_t index = 0; index < std::min(removed.size(), added.size()); ++index) {
    if (line_similarity(removed[index], added[index]) > 0) pairs.push_back({index, index});
  }
  return pairs;
}

std::string one_word_per_line(const LineWords& words) {
  std::string text;
  for (const std::string_view word : words) {
    text.append(word).push_back('\n');
  }
  return text;
}

/// A space between two changed words counts as changed, so that a phrase is marked as one.
std::vector<WordRun> join_word_runs(const LineWords& words, const std::vector<bool>& changed) {
  std::vector<WordRun> runs;
  for (size_t index = 0; index < words.size(); ++index) {
    const bool is_in_phrase = words[index] == " " && index > 0 && index + 1 < words.size() &&
                              changed[index - 1] && changed[index + 1];
    const bool is_changed = changed[index] || is_in_phrase;
    if (runs.empty() || runs.back().is_changed != is_changed) {
      runs.push_back({words[index], is_changed});
    } else {
      std::string_view& text = runs.back().text;
      text = {text.data(), text.size() + words[index].size()};
    }
  }
  return runs;
}

/// Returns the position of the only word in which two lines differ, if there is just one.
std::optional<size_t> only_replaced_word(const LineWords& left, const LineWords& right) {
  if (left.size() != right.size()) return std::nullopt;
  const auto [in_left, in_right] = std::ranges::mismatch(left, right);
  if (in_left == left.end() || !std::equal(in_left + 1, left.end(), in_right + 1))
    return std::nullopt;
  return static_cast<size_t>(in_left - left.begin());
}

}  // namespace

std::vector<LinePair> pair_lines(std::span<const std::string_view> removed,
                                 std::span<const std::string_view> added) {
  if (removed.empty() || added.empty()) return {};
  const std::vector<LineWords> left = sorted_words_of(removed);
  const std::vector<LineWords> right = sorted_words_of(added);
  if (left.size() * right.size() > line_comparison_limit) return pair_by_position(left, right);
  // Each cell has the greatest sum of similarities that the lines from there on can reach.
  std::vector best(left.size() + 1, std::vector<double>(right.size() + 1));
  for (size_t row = left.size(); row-- > 0;) {
    for (size_t column = right.size(); column-- > 0;) {
      const double paired = line_similarity(left[row], right[column]) + best[row + 1][column + 1];
      best[row][column] = std::max({paired, best[row + 1][column], best[row][column + 1]});
    }
  }
  std::vector<LinePair> pairs;
  for (size_t row = 0, column = 0; row < left.size() && column < right.size();) {
    if (best[row][column] == best[row + 1][column]) {
      ++row;
    } else if (best[row][column] == best[row][column + 1]) {
      ++column;
    } else {
      pairs.push_back({row++, column++});
    }
  }
  return pairs;
}

WordDiff diff_words(std::string_view removed, std::string_view added) {
  const LineWords left = words_of_line(removed);
  const LineWords right = words_of_line(added);
  std::vector<bool> left_changed(left.size());
  std::vector<bool> right_changed(right.size());
  const auto mark = [](std::vector<bool>& changed, size_t offset, size_t count) {
    std::fill_n(changed.begin() + static_cast<std::ptrdiff_t>(offset), count, true);
  };
  // A codemod has thousands of such lines, and a diff costs several times as much as this check.
  if (const auto position = only_replaced_word(left, right)) {
    left_changed[*position] = right_changed[*position] = true;
  } else {
    for (const Hunk& hunk : diff_lines(one_word_per_line(left), one_word_per_line(right), 0)) {
      mark(left_changed, hunk.old_offset, hunk.old_count);
      mark(right_changed, hunk.new_offset, hunk.new_count);
    }
  }
  return {join_word_runs(left, left_changed), join_word_runs(right, right_changed)};
}

}  // namespace galley::changes
