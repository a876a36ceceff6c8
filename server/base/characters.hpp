#pragma once

#include <string>
#include <string_view>

/// Single characters of UTF-8 text.
namespace galley {

bool is_continuation(char byte);
size_t count_characters(std::string_view text);
/// Returns the first byte with the continuation bytes that follow it.
std::string_view first_character(std::string_view text);
char32_t code_point(std::string_view character);
/// Gives `"é" (U+00E9)`.
std::string describe_character(std::string_view character);

}  // namespace galley
