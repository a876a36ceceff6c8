#include "cli/attached_text.hpp"

#include <fmt/core.h>

#include "base/charset.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"

namespace galley::cli {
namespace {

std::optional<std::string> as_utf8(std::string bytes) {
  if (has_utf16_bom(bytes))
    return convert_charset(std::move(bytes), "UTF-16", "UTF-8", replacement_character);
  if (is_binary(bytes)) return std::nullopt;
  std::string text = to_utf8(without_bom(bytes));
  if (text == bytes || is_plainly_utf8(bytes)) return text;
  // Nothing names the encoding, and this one is the most common.
  return from_charset(bytes, "CP1252").value_or(text);
}

}  // namespace

std::optional<AttachedText> attached_text(std::string bytes, size_t limit) {
  std::optional<std::string> text = as_utf8(std::move(bytes));
  if (!text) return std::nullopt;
  const std::string lines = count_of(split_lines(*text).size(), "line");
  if (text->size() <= limit) return AttachedText{*std::move(text), lines};
  // A cut within a line could leave part of a secret, which masking would not know.
  std::string head = shorten(*text, limit / 2);
  std::string_view tail = last_bytes(*text, limit / 2);
  if (const size_t end = head.rfind('\n'); end != std::string::npos) head.resize(end + 1);
  if (const size_t end = tail.find('\n'); end < tail.size() - 1) tail.remove_prefix(end + 1);
  const std::string gap =
      size_text(text->size() - std::min(text->size(), head.size() + tail.size()));
  return AttachedText{fmt::format("{}[{} left out here.]\n{}", head, gap, tail),
                      fmt::format("{}, less {} in the middle", lines, gap)};
}

}  // namespace galley::cli
