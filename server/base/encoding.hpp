#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "galley/sandbox/fd.hpp"

namespace galley {

/// Converts between two of iconv's charsets, writing `replacement` for each invalid byte. Returns
/// nothing if a charset is unknown, or if a byte is invalid and there is no replacement.
std::optional<std::string> convert_charset(std::string bytes, const char* from, const char* to,
                                           std::string_view replacement = "");

/// A file's encoding. UTF-16 is the only one that must be converted before lines can be found.
enum class Encoding : std::uint8_t { binary, ascii_based, utf16le, utf16be };

bool has_utf16_bom(std::string_view bytes);
/// Bytes count as UTF-16 only with a BOM and if wholly valid, so that converting loses nothing.
Encoding encoding_of(std::string_view bytes);
/// Converts UTF-16 to UTF-8, keeping the BOM. Other bytes are returned as they are.
std::string decode_text(std::string bytes);
/// Reverses `decode_text`, for text that has kept its BOM.
std::string encode_text(std::string text, Encoding encoding);
/// Reads at most `limit` bytes of a file's decoded text.
std::string read_text_start(const sandbox::Fd& file, size_t limit);

}  // namespace galley
