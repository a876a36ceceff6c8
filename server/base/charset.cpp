#include "base/charset.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/characters.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"

namespace galley {
namespace {

/// Some versions of iconv put in a similar character unasked, so the result is converted back.
/// Diffs and merges work on a file's bytes, so ASCII has to stay ASCII.
std::optional<std::string> convert_without_loss(const std::string& input, const char* source,
                                                const char* target) {
  if (convert_charset("a\n", source, target) != "a\n") return std::nullopt;
  auto output = convert_charset(input, source, target);
  if (!output || convert_charset(*output, target, source) != input) return std::nullopt;
  return output;
}

size_t count_replacements(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(replacement_character, at)) != std::string_view::npos; ++at) {
    ++count;
  }
  return count;
}

size_t count_invalid(std::string_view bytes) {
  return count_replacements(to_utf8(bytes)) - count_replacements(bytes);
}

}  // namespace

std::string bare_encoding_name(std::string_view name) {
  std::string bare = lower_case(name);
  std::erase_if(bare, [](unsigned char byte) { return byte >= 0x80 || std::isalnum(byte) == 0; });
  return bare;
}

std::string legacy_charset(std::string_view name) {
  static const std::map<std::string_view, std::string_view> names = {
      {"big5hkscs", "BIG5-HKSCS"}, {"euccn", "EUC-CN"},   {"eucjp", "EUC-JP"},
      {"euckr", "CP949"},          {"euctw", "EUC-TW"},   {"latin1", "ISO-8859-1"},
      {"macroman", "MACINTOSH"},   {"shiftjis", "CP932"}, {"sjis", "CP932"}};
  std::string bare = bare_encoding_name(name);
  if (bare.starts_with("utf") || bare.starts_with("ucs")) return "";
  if (const auto known = names.find(bare); known != names.end()) return std::string(known->second);
  if (bare.starts_with("iso8859")) return "ISO-8859-" + bare.substr(7);
  if (bare.starts_with("windows")) return "CP" + bare.substr(7);
  if (bare.starts_with("koi8")) return "KOI8-" + bare.substr(4);
  // iconv knows the others as they are.
  return bare;
}

std::optional<std::string> from_charset(const std::string& bytes, const std::string& charset) {
  return convert_without_loss(bytes, charset.c_str(), "UTF-8");
}

std::optional<std::string> to_charset(const std::string& text, const std::string& charset) {
  return convert_without_loss(text, "UTF-8", charset.c_str());
}

size_t count_beyond_ascii(std::string_view bytes) {
  const auto starts_character = [](unsigned char byte) { return byte >= 0xC0; };
  const auto all = static_cast<size_t>(std::ranges::count_if(to_utf8(bytes), starts_character));
  return all - count_invalid(bytes);
}

bool is_plainly_utf8(std::string_view bytes) {
  const size_t valid = count_beyond_ascii(bytes);
  return valid > 0 && valid >= count_invalid(bytes);
}

}  // namespace galley
