#include "confinement/path_spellings.hpp"

#include <fmt/core.h>

#include <bit>
#include <cctype>

namespace galley::sandbox {
namespace {

std::string with_escapes(std::string_view path, char escape, std::string_view special) {
  std::string escaped;
  for (const char character : path) {
    if (special.find(character) != std::string_view::npos) escaped += escape;
    escaped += character;
  }
  return escaped;
}

std::string percent_encoded(std::string_view path) {
  std::string encoded;
  for (const char character : path) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_kept = (byte < 0x80 && std::isalnum(byte) != 0) ||
                         std::string_view("/._-~").find(character) != std::string_view::npos;
    encoded += is_kept ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string json_escape_of(unsigned code_point) {
  if (code_point < 0x10000) return fmt::format("\\u{:04x}", code_point);
  const unsigned offset = code_point - 0x10000;
  return json_escape_of(0xD800 + (offset >> 10U)) + json_escape_of(0xDC00 + (offset & 0x3FFU));
}

std::string as_ascii_json(std::string_view path) {
  std::string encoded;
  for (size_t at = 0; at < path.size();) {
    const auto lead = static_cast<unsigned char>(path[at++]);
    const auto length = static_cast<unsigned>(std::countl_one(lead));
    if (length < 2 || length > 4) {
      encoded += static_cast<char>(lead);
      continue;
    }
    unsigned code_point = lead & (0xFFU >> length);
    for (unsigned index = 1; index < length && at < path.size(); ++index) {
      code_point = code_point << 6U | (static_cast<unsigned char>(path[at++]) & 0x3FU);
    }
    encoded += json_escape_of(code_point);
  }
  return encoded;
}

}  // namespace

std::set<std::string> spellings_of(std::string_view path) {
  return {std::string(path),
          with_escapes(path, '\\', " !\"#$&'()*;<>?[\\]`{|}"),
          with_escapes(path, '\\', " #"),
          with_escapes(path, '$', " $:"),
          percent_encoded(path),
          as_ascii_json(path)};
}

std::string with_escaped_slashes(std::string_view path) {
  return with_escapes(path, '\\', "/");
}

}  // namespace galley::sandbox
