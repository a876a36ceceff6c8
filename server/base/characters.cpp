#include "base/characters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/text.hpp"

namespace galley {

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation));
}

std::string_view first_character(std::string_view text) {
  const bool is_lead = !text.empty() && static_cast<unsigned char>(text.front()) >= 0xC0;
  size_t size = 1;
  while (is_lead && size < 4 && size < text.size() && is_continuation(text[size])) {
    ++size;
  }
  return text.substr(0, size);
}

char32_t code_point(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character.front());
  char32_t code = character.size() == 1 ? lead : lead & (0x7FU >> character.size());
  for (const char byte : character.substr(1)) {
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  return code;
}

std::string describe_character(std::string_view character) {
  return fmt::format("\"{}\" (U+{:04X})", visible_line(character),
                     static_cast<std::uint32_t>(code_point(character)));
}

}  // namespace galley
