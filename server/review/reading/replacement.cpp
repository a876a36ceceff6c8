#include "review/reading/replacement.hpp"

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

std::optional<Replacement> replacement_in_line(std::string_view before, std::string_view after) {
  const std::string_view old_text = without_ending(before);
  const std::string_view new_text = without_ending(after);
  if (before.substr(old_text.size()) != after.substr(new_text.size()) ||
      old_text.size() + new_text.size() > replaced_line_size_limit)
    return std::nullopt;
  const auto [removed, added] = changes::diff_words(old_text, new_text);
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

}  // namespace

std::optional<Replacement> replacement_in(const changes::Hunk& hunk) {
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
