#include "secrets/names.hpp"

#include <cctype>

#include "base/text.hpp"

namespace galley::secrets {

bool is_name_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '-' ||
         byte == '.';
}

std::string_view trailing_name(std::string_view text) {
  constexpr size_t longest = 100;
  text = last_bytes(text, longest);
  size_t start = text.size();
  while (start > 0 && is_name_byte(text[start - 1])) {
    --start;
  }
  return text.substr(start);
}

}  // namespace galley::secrets
