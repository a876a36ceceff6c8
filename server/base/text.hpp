#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace galley {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// Returns valid UTF-8, with U+FFFD in place of each invalid byte.
std::string to_utf8(std::string_view bytes);
/// Uses git's test: whether there is a NUL near the start.
bool is_binary(std::string_view bytes);

/// Each line keeps its ending, so joining them gives the text back.
std::vector<std::string_view> split_lines(std::string_view text);
/// Returns the pieces between separators, without an empty last one.
std::vector<std::string> split(std::string_view text, char separator);
/// Returns the first word, and the rest trimmed.
std::pair<std::string_view, std::string_view> split_first_word(std::string_view text);
/// Returns the text up to its first newline.
std::string_view first_line_of(std::string_view text);
std::string_view without_ending(std::string_view line);
std::string_view without_bom(std::string_view text);
std::string_view trim(std::string_view text);
/// Changes only ASCII letters.
std::string lower_case(std::string_view text);
/// Replaces each CRLF with LF.
std::string with_plain_endings(std::string_view text);
/// Percent-encodes every byte but letters, digits, `-._~` and those in `kept`.
std::string url_encoded(std::string_view text, std::string_view kept = "");
/// Reverses `url_encoded`. A `%` that starts no escape stays.
std::string url_decoded(std::string_view text);
/// Returns nothing unless the text is all digits.
std::optional<size_t> parse_count(std::string_view text);
/// Counts the bytes to insert, delete or replace in order to turn one text into the other.
size_t edit_distance(std::string_view left, std::string_view right);

/// Cuts the text to `limit` bytes, between characters, and adds an ellipsis if it was longer.
std::string shorten(std::string_view text, size_t limit);
std::string_view last_bytes(std::string_view text, size_t count);

/// Spells out control and direction characters, which could redraw a terminal or disguise a
/// command. Tabs and newlines stay.
std::string make_visible(std::string_view text);
/// Like `make_visible`, but spells out newlines too.
std::string visible_line(std::string_view text);

/// Gives "1 file" or "2 files".
std::string count_of(size_t count, std::string_view noun);
std::string size_text(std::uint64_t bytes);
/// Gives "950", "12.3k" or "1.2M".
std::string short_count(std::int64_t count);
/// Returns twelve random hex digits.
std::string random_id();
/// Returns an environment variable's value, trimmed. It is empty if the variable is not set.
std::string environment_variable(const char* name);

}  // namespace galley
