#include "config/commented_json.hpp"

#include <algorithm>
#include <cctype>

namespace galley::config {
namespace {

/// Returns where the comment that starts at `start` ends, or `start` if none starts there.
size_t end_of_json_comment(const std::string& text, size_t start) {
  if (text.compare(start, 2, "//") == 0) return std::min(text.find('\n', start), text.size());
  if (text.compare(start, 2, "/*") != 0) return start;
  const size_t end = text.find("*/", start + 2);
  return end == std::string::npos ? start : end + 2;
}

size_t closing_quote_of(const std::string& text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') {
    at += text[at] == '\\' ? 2 : 1;
  }
  return at;
}

}  // namespace

std::string without_json_comments(std::string text) {
  size_t open_comma = std::string::npos;
  for (size_t at = 0; at < text.size(); ++at) {
    for (size_t each = at, end = end_of_json_comment(text, at); each < end; ++each) {
      if (text[each] != '\n') text[each] = ' ';
    }
    const char byte = text[at];
    if (std::isspace(static_cast<unsigned char>(byte)) != 0) continue;
    if (open_comma != std::string::npos && (byte == '}' || byte == ']')) text[open_comma] = ' ';
    open_comma = byte == ',' ? at : std::string::npos;
    if (byte == '"') at = closing_quote_of(text, at);
  }
  return text;
}

}  // namespace galley::config
