#include "tools/text/text_match.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "base/characters.hpp"
#include "base/text.hpp"
#include "tools/text/look_alikes.hpp"

namespace galley::tools {
namespace {

/// Each line without its outer whitespace, and with every inner run as one space.
std::vector<std::string> with_spaces_collapsed(const std::vector<std::string_view>& lines) {
  std::vector<std::string> result;
  result.reserve(lines.size());
  for (const std::string_view line : lines) {
    std::string& text = result.emplace_back(to_utf8(trim(line)));
    std::ranges::replace(text, '\t', ' ');
    const auto both_spaces = [](char left, char right) { return left == ' ' && right == ' '; };
    text.erase(std::ranges::unique(text, both_spaces).begin(), text.end());
  }
  return result;
}

std::string_view indent_of(std::string_view line) {
  return line.substr(0, line.find_first_not_of(" \t"));
}

/// The file's indentation for each one that the model used.
using Indents = std::map<std::string_view, std::string_view>;

std::optional<Indents> learn_indents(std::string_view old_text, std::string_view found) {
  const auto written = split_lines(old_text);
  const auto actual = split_lines(found);
  Indents indents;
  for (size_t line = 0; line < std::min(written.size(), actual.size()); ++line) {
    if (trim(written[line]).empty()) continue;
    const auto known = indents.emplace(indent_of(written[line]), indent_of(actual[line])).first;
    if (known->second != indent_of(actual[line])) return std::nullopt;
  }
  return indents;
}

/// A depth that `old_text` does not have is only certain if every line is off by the same prefix.
std::optional<std::string> translate(std::string_view indent, const Indents& indents) {
  if (const auto known = indents.find(indent); known != indents.end())
    return std::string(known->second);
  if (indents.empty()) return std::nullopt;
  const auto& [written, actual] = *indents.begin();
  if (!actual.ends_with(written)) return std::nullopt;
  const std::string prefix(actual.substr(0, actual.size() - written.size()));
  const auto is_shifted = [&](const auto& pair) {
    return prefix + std::string(pair.first) == pair.second;
  };
  std::string result = prefix + std::string(indent);
  const bool is_mixed =
      result.find('\t') != std::string::npos && result.find(' ') != std::string::npos;
  if (!std::ranges::all_of(indents, is_shifted) || (is_mixed && !prefix.empty()))
    return std::nullopt;
  return result;
}

/// Names the character at which the file parts from `text`, if either of the two is beyond ASCII.
std::string first_difference(std::string_view content, std::string_view text) {
  const std::string shown = to_utf8(with_plain_endings(content));
  size_t agreed = 0;
  for (size_t step = std::bit_floor(text.size()); step > 0; step /= 2) {
    if (agreed + step < text.size() &&
        shown.find(text.substr(0, agreed + step)) != std::string::npos)
      agreed += step;
  }
  const size_t start = shown.find(text.substr(0, agreed));
  while (agreed > 0 && is_continuation(text[agreed])) {
    --agreed;
  }
  const std::string_view written = first_character(text.substr(agreed));
  const std::string_view actual = first_character(std::string_view(shown).substr(start + agreed));
  if (agreed < 3 || actual.empty() || written.size() + actual.size() == 2) return "";
  const auto line = std::ranges::count(std::string_view(shown).substr(0, start + agreed), '\n') + 1;
  return fmt::format("Line {} has {} where your text has {}. ", line, describe_character(actual),
                     describe_character(written));
}

}  // namespace

std::vector<Match> find_exactly(std::string_view content, std::string_view text) {
  std::vector<Match> matches;
  const auto splits_ending = [&](size_t at) {
    return at > 0 && content.substr(at - 1, 2) == "\r\n";
  };
  for (size_t at = content.find(text); at != std::string_view::npos;
       at = content.find(text, at + 1)) {
    if (!splits_ending(at) && !splits_ending(at + text.size()))
      matches.push_back({at, text.size()});
  }
  return matches;
}

std::vector<Match> find_with_any_endings(std::string_view content, std::string_view text) {
  std::string plain;
  // The offset in `plain` of each newline that has lost its carriage return.
  std::vector<size_t> shortened;
  for (const std::string_view line : split_lines(content)) {
    plain += without_ending(line);
    if (line.ends_with("\r\n")) shortened.push_back(plain.size());
    if (line.ends_with('\n')) plain += '\n';
  }
  const auto in_content = [&](size_t offset) {
    return offset +
           static_cast<size_t>(std::ranges::lower_bound(shortened, offset) - shortened.begin());
  };
  std::vector<Match> matches;
  for (size_t at = plain.find(text); at != std::string::npos; at = plain.find(text, at + 1)) {
    matches.push_back({in_content(at), in_content(at + text.size()) - in_content(at)});
  }
  return matches;
}

std::vector<Match> find_lines(std::string_view content, std::string_view text) {
  if (trim(text).empty()) return {};
  const auto lines = split_lines(content);
  const auto have = with_spaces_collapsed(lines);
  const auto wanted = with_spaces_collapsed(split_lines(text));
  std::vector<Match> matches;
  for (size_t first = 0; first + wanted.size() <= have.size(); ++first) {
    if (!std::equal(wanted.begin(), wanted.end(),
                    have.begin() + static_cast<std::ptrdiff_t>(first)))
      continue;
    std::string_view last = lines[first + wanted.size() - 1];
    if (!text.ends_with('\n')) last = without_ending(last);
    matches.push_back({static_cast<size_t>(lines[first].begin() - content.begin()),
                       static_cast<size_t>(last.end() - lines[first].begin())});
  }
  return matches;
}

std::optional<std::string> reindent(std::string_view new_text, std::string_view old_text,
                                    std::string_view found) {
  const auto indents = learn_indents(old_text, found);
  if (!indents) return std::nullopt;
  // A line that the model repeats unchanged stays as the file has it.
  std::map<std::string_view, std::string_view> repeated;
  const auto written = split_lines(old_text);
  const auto actual = split_lines(found);
  for (size_t line = 0; line < std::min(written.size(), actual.size()); ++line) {
    repeated.emplace(without_ending(written[line]), without_ending(actual[line]));
  }
  std::string result;
  for (const std::string_view line : split_lines(new_text)) {
    const std::string_view text = without_ending(line);
    if (const auto same = repeated.find(text); same != repeated.end()) {
      result += same->second;
    } else if (!trim(text).empty()) {
      const auto indent = translate(indent_of(text), *indents);
      if (!indent) return std::nullopt;
      result += *indent + std::string(text.substr(indent_of(text).size()));
    }
    result += line.substr(text.size());
  }
  return result;
}

std::string nearest_text(std::string_view content, std::string_view text) {
  if (content.find('\n') == std::string_view::npos && content.find('\r') != std::string_view::npos)
    return "Its lines end in CR alone, so write \\r for each line break, in both texts.";
  const auto lines = split_lines(content);
  const auto have = with_spaces_collapsed(split_lines(with_plain_characters(content)));
  const auto wanted = with_spaces_collapsed(split_lines(with_plain_characters(text)));
  std::map<std::string_view, size_t> position;
  for (size_t line = 0; line < wanted.size(); ++line) {
    if (wanted[line].size() > 2) position.emplace(wanted[line], line);
  }
  // Each line that is found votes for where the text would start.
  std::map<size_t, size_t> votes;
  for (size_t line = 0; line < have.size(); ++line) {
    const auto found = position.find(have[line]);
    if (found != position.end()) ++votes[line - std::min(line, found->second)];
  }
  const std::string difference = first_difference(content, text);
  if (votes.empty())
    return difference + "Read the file again, and copy the text without the line numbers.";
  const size_t first =
      std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  const std::string_view last = lines[std::min(first + wanted.size(), lines.size()) - 1];
  const std::string closest = shorten({lines[first].begin(), last.end()}, 2000);
  const std::string unusual = list_look_alikes(closest, text);
  return fmt::format("{}The closest text{} starts at line {}:\n{}", difference,
                     unusual.empty() ? "" : fmt::format(", which has {},", unusual), first + 1,
                     closest);
}

}  // namespace galley::tools
