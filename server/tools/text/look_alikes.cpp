#include "tools/text/look_alikes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "base/characters.hpp"
#include "base/text.hpp"
#include "changes/diff/hunks.hpp"

namespace galley::tools {
namespace {

struct LookAlikes {
  char32_t first;
  char32_t last;
  std::string_view plain;
};

constexpr auto look_alikes = std::to_array<LookAlikes>({
    {0x00A0, 0x00A0, " "},
    {0x00AD, 0x00AD, ""},
    {0x02BC, 0x02BC, "'"},
    {0x2000, 0x200A, " "},
    {0x200B, 0x200F, ""},
    {0x2010, 0x2015, "-"},
    {0x2018, 0x201B, "'"},
    {0x201C, 0x201F, "\""},
    {0x202A, 0x202E, ""},
    {0x202F, 0x202F, " "},
    {0x2032, 0x2032, "'"},
    {0x2033, 0x2033, "\""},
    {0x205F, 0x205F, " "},
    {0x2060, 0x2069, ""},
    {0x2212, 0x2212, "-"},
    {0x3000, 0x3000, " "},
    {0xFE0E, 0xFE0F, ""},
    {0xFEFF, 0xFEFF, ""},
});

std::string_view plain_form(std::string_view character) {
  if (character.size() == 1) return character;
  const char32_t code = code_point(character);
  for (const auto& [first, last, plain] : look_alikes) {
    if (code >= first && code <= last) return plain;
  }
  return character;
}

/// A character, or a CRLF, with its plain form.
struct Spelling {
  std::string_view actual;
  std::string_view plain;
};

Spelling take_spelling(std::string_view& text) {
  const bool is_crlf = text.starts_with("\r\n");
  const std::string_view actual = is_crlf ? text.substr(0, 2) : first_character(text);
  text.remove_prefix(actual.size());
  return {actual, is_crlf ? "\n" : plain_form(actual)};
}

/// Turns offsets in a text's plain form into offsets in the text. They must not decrease.
class OffsetFinder {
 public:
  explicit OffsetFinder(std::string_view text) : size_(text.size()), rest_(text) {}

  /// Stops before any characters without width that lie at the offset.
  size_t end_at(size_t plain_offset) {
    while (plain_offset_ < plain_offset) {
      plain_offset_ += take_spelling(rest_).plain.size();
    }
    return size_ - rest_.size();
  }

  /// Stops after them.
  size_t start_at(size_t plain_offset) {
    end_at(plain_offset);
    for (std::string_view next = rest_; !next.empty() && take_spelling(next).plain.empty();) {
      rest_ = next;
    }
    return size_ - rest_.size();
  }

 private:
  size_t size_;
  std::string_view rest_;
  size_t plain_offset_ = 0;
};

/// Splits text into words and single other characters. One without width joins the token before
/// it, so the first token is usually empty.
std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens(1);
  bool is_in_word = false;
  while (!text.empty()) {
    const auto [actual, plain] = take_spelling(text);
    if (!plain.empty()) {
      const auto first = static_cast<unsigned char>(plain.front());
      const bool is_letter = first < 0x80 && std::isalnum(first) != 0;
      if (!is_letter || !is_in_word) tokens.emplace_back();
      is_in_word = is_letter;
    }
    tokens.back() += actual;
  }
  return tokens;
}

std::string one_to_a_line(const std::vector<std::string>& tokens) {
  std::string lines;
  for (const std::string& token : tokens) {
    lines += url_encoded(token) + "\n";
  }
  return lines;
}

}  // namespace

std::string with_plain_characters(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    plain += take_spelling(text).plain;
  }
  return plain;
}

std::vector<Match> find_with_look_alikes(std::string_view content, std::string_view text) {
  const std::string wanted = with_plain_characters(text);
  if (wanted.empty()) return {};
  const std::string plain = with_plain_characters(content);
  OffsetFinder starts(content);
  OffsetFinder ends(content);
  std::vector<Match> matches;
  for (size_t at = plain.find(wanted); at != std::string::npos; at = plain.find(wanted, at + 1)) {
    const size_t start = starts.start_at(at);
    matches.push_back({start, std::max(ends.end_at(at + wanted.size()), start) - start});
  }
  return matches;
}

std::optional<std::string> keep_look_alikes(std::string_view new_text, std::string_view old_text,
                                            std::string_view found) {
  if (with_plain_characters(old_text) != with_plain_characters(found)) return std::nullopt;
  const std::vector<std::string> written = tokens_of(old_text);
  const std::vector<std::string> actual = tokens_of(found);
  if (written.size() != actual.size()) return std::nullopt;
  const std::vector<std::string> wanted = tokens_of(new_text);
  std::string result;
  const auto append = [&](const std::vector<std::string>& tokens, size_t first, size_t end) {
    for (size_t index = first; index < end; ++index) {
      result += tokens[index];
    }
  };
  size_t next = 0;
  for (const changes::Hunk& hunk :
       changes::diff_lines(one_to_a_line(written), one_to_a_line(wanted), 0)) {
    append(actual, next, hunk.old_offset);
    append(wanted, hunk.new_offset, hunk.new_offset + hunk.new_count);
    next = hunk.old_offset + hunk.old_count;
  }
  append(actual, next, actual.size());
  return result;
}

std::string list_look_alikes(std::string_view found, std::string_view text) {
  std::set<std::string_view> characters;
  while (!found.empty()) {
    const auto [actual, plain] = take_spelling(found);
    if (actual != plain && plain != "\n") characters.insert(actual);
  }
  std::vector<std::string> names;
  for (const std::string_view character : characters) {
    if (text.find(character) == std::string_view::npos)
      names.push_back(describe_character(character));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace galley::tools
