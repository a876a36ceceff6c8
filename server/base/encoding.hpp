#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "galley/sandbox/fd.hpp"

/// UTF-16 is the one encoding that has to be converted before its lines can be found.
namespace galley {

enum class Encoding : std::uint8_t { binary, ascii_based, utf16le, utf16be };

bool has_utf16_bom(std::string_view bytes);

/// UTF-16 has to have its BOM and be valid throughout, so that converting it loses nothing.
Encoding encoding_of(std::string_view bytes);

/// UTF-16 as UTF-8, still with a BOM. Anything else as it is.
std::string decode_text(std::string bytes);
/// The reverse, for text that has kept its BOM.
std::string encode_text(std::string text, Encoding encoding);

/// At most `limit` bytes of a file's decoded text.
std::string read_text_start(const sandbox::Fd& file, size_t limit);

}  // namespace galley
