#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace galley {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// Valid UTF-8, with U+FFFD for each byte that was not.
std::string to_utf8(std::string_view bytes);

/// Git's test: a NUL near the start.
bool is_binary(std::string_view bytes);

/// Each line keeps its ending, so joining them gives the text back.
std::vector<std::string_view> split_lines(std::string_view text);
/// The pieces between separators, without an empty last one.
std::vector<std::string> split(std::string_view text, char separator);
std::string_view without_ending(std::string_view line);
std::string_view without_bom(std::string_view text);
std::string_view trim(std::string_view text);
/// Of ASCII letters only.
std::string lower_case(std::string_view text);
/// With LF for each CRLF.
std::string with_plain_endings(std::string_view text);

/// The first word, and the rest trimmed.
std::pair<std::string_view, std::string_view> split_first_word(std::string_view text);
/// Unset unless it is all digits.
std::optional<size_t> parse_count(std::string_view text);

/// At most `limit` bytes, cut between characters, and then an ellipsis if cut.
std::string shorten(std::string_view text, size_t limit);

/// The last `count` bytes, or all if there are fewer.
std::string_view last_bytes(std::string_view text, size_t count);

/// Spells out control and direction characters, which could redraw a terminal or disguise a
/// command. Tabs and newlines stay.
std::string make_visible(std::string_view text);
/// The same, with newlines spelt out too.
std::string visible_line(std::string_view text);

/// With `[key]` for each occurrence. A very short key is a placeholder, and would match anywhere.
std::string without_key(std::string text, const std::string& key);

/// "1 file", "2 files".
std::string count_of(size_t count, std::string_view noun);
std::string size_text(std::uint64_t bytes);
/// "950", "12.3k", "1.2M".
std::string short_count(std::int64_t count);

/// Twelve random hex digits.
std::string random_id();

}  // namespace galley
