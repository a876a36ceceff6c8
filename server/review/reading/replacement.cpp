#include "review/reading/replacement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "changes/diff/word_diff.hpp"

namespace galley::review {
namespace {

/// A title has to show both sides in full.
constexpr size_t replaced_size_limit = 120;
constexpr size_t replaced_line_size_limit = 2000;

std::string from_first_change_to_last(const std::vector<changes::WordRun>& runs) {
  std::string text;
  size_t end = 0;
  for (const auto& [words, is_changed] : runs) {
    if (is_changed || !text.empty()) text += words;
    if (is_changed) end = text.size();
  }
  return text.substr(0, end);
}

/// Signs and spaces alone, such as `!`, `//` or an indent, mean something else in each place.
bool has_word(std::string_view text) {
  return std::ranges::any_of(
      text, [](unsigned char byte) { return byte >= 0x80 || std::isalnum(byte) != 0; });
}

/// The space that sets words apart comes before or after them, depending on their place in a line.
std::string without_one_space(std::string_view words) {
  if (words.ends_with(' ')) {
    words.remove_suffix(1);
  } else if (words.starts_with(' ')) {
    words.remove_prefix(1);
  }
  return std::string(words);
}

bool has_changed_run(const std::vector<changes::WordRun>& runs) {
  return std::ranges::any_of(runs, &changes::WordRun::is_changed);
}

/// Returns the words that only the longer line has, if they are the same in each of its places.
std::optional<std::string> extra_words(const std::vector<changes::WordRun>& runs,
                                       std::string_view shorter) {
  std::set<std::string> found;
  std::string rest;
  for (const auto& [words, is_changed] : runs) {
    if (is_changed) found.insert(without_one_space(words));
    if (!is_changed) rest += words;
  }
  if (rest != shorter || found.size() != 1 || !has_word(*found.begin())) return std::nullopt;
  return *found.begin();
}

std::optional<Replacement> replaced_words(const changes::WordDiff& diff) {
  const auto& [removed, added] = diff;
  if (removed.size() != added.size()) return std::nullopt;
  std::set<Replacement> found;
  for (size_t index = 0; index < removed.size(); ++index) {
    if (removed[index].is_changed != added[index].is_changed) return std::nullopt;
    if (removed[index].is_changed) {
      found.insert({std::string(removed[index].text), std::string(added[index].text)});
    } else if (removed[index].text != added[index].text) {
      return std::nullopt;
    }
  }
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return *found.begin();
  return Replacement{from_first_change_to_last(removed), from_first_change_to_last(added)};
}

std::optional<Replacement> replacement_in_line(std::string_view before, std::string_view after) {
  const std::string_view old_text = without_ending(before);
  const std::string_view new_text = without_ending(after);
  if (before.substr(old_text.size()) != after.substr(new_text.size()) ||
      old_text.size() + new_text.size() > replaced_line_size_limit)
    return std::nullopt;
  const changes::WordDiff diff = changes::diff_words(old_text, new_text);
  if (!has_changed_run(diff.removed)) {
    const auto inserted = extra_words(diff.added, old_text);
    return inserted ? std::optional(Replacement{"", *inserted}) : std::nullopt;
  }
  if (!has_changed_run(diff.added)) {
    const auto deleted = extra_words(diff.removed, new_text);
    return deleted ? std::optional(Replacement{*deleted, ""}) : std::nullopt;
  }
  return replaced_words(diff);
}

/// This is for a hunk whose only difference is one line more or less.
std::optional<Replacement> whole_line_in(const changes::Hunk& hunk) {
  const auto is_changed = [](const changes::HunkLine& line) { return line.origin != ' '; };
  if (std::ranges::count_if(hunk.lines, is_changed) != 1) return std::nullopt;
  const auto& [origin, text] = *std::ranges::find_if(hunk.lines, is_changed);
  const std::string line(without_ending(text));
  if (!has_word(line) || line.size() > replaced_size_limit) return std::nullopt;
  return origin == '+' ? Replacement{"", line, true} : Replacement{line, "", true};
}

}  // namespace

std::string Replacement::title() const {
  const char* noun = is_line ? "the line " : "";
  if (from.empty()) return fmt::format(R"(Insert {}"{}")", noun, to);
  if (to.empty()) return fmt::format(R"(Delete {}"{}")", noun, from);
  return fmt::format(R"(Replace "{}" with "{}")", from, to);
}

std::optional<Replacement> replacement_in(const changes::Hunk& hunk) {
  if (auto line = whole_line_in(hunk)) return line;
  std::vector<std::string_view> removed;
  std::vector<std::string_view> added;
  for (const auto& [origin, text] : hunk.lines) {
    if (origin == '-') removed.emplace_back(text);
    if (origin == '+') added.emplace_back(text);
    // A line that has also moved past an unchanged one is more than a replacement.
    if (origin == ' ' && removed.size() != added.size()) return std::nullopt;
  }
  if (removed.size() != added.size()) return std::nullopt;
  std::optional<Replacement> common;
  for (size_t index = 0; index < removed.size(); ++index) {
    const auto own = replacement_in_line(removed[index], added[index]);
    if (!own || (common && common != own)) return std::nullopt;
    if (own->from.size() + own->to.size() > replaced_size_limit) return std::nullopt;
    common = own;
  }
  return common;
}

}  // namespace galley::review
