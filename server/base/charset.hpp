#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Legacy encodings, such as Latin-1 and Shift JIS. A charset is iconv's name for one.
namespace galley {

/// Drops case and punctuation, in which editors differ: `iso88591`, `ISO-8859-1`.
std::string bare_encoding_name(std::string_view name);
/// Translates a name of VS Code, Neovim or EditorConfig. Empty for no name, and for Unicode's own.
std::string legacy_charset(std::string_view name);

/// Both return nothing unless converting back gives the input, and ASCII stays ASCII.
std::optional<std::string> from_charset(const std::string& bytes, const std::string& charset);
std::optional<std::string> to_charset(const std::string& text, const std::string& charset);

/// Counts the characters beyond ASCII that are valid UTF-8.
size_t count_beyond_ascii(std::string_view bytes);
/// Whether the bytes go beyond ASCII, and are mostly valid there. A UTF-8 file can have a stray
/// byte, and text in another encoding can be valid by chance.
bool is_plainly_utf8(std::string_view bytes);

}  // namespace galley
