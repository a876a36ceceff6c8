#include "tools/text/file_codec.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/characters.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::tools {
namespace {

/// Editors differ in their punctuation: `iso88591`, `iso-8859-1`.
std::string bare_name(std::string_view name) {
  std::string bare = lower_case(name);
  std::erase_if(bare, [](unsigned char byte) { return byte >= 0x80 || std::isalnum(byte) == 0; });
  return bare;
}

/// Translates the names of VS Code, Neovim and EditorConfig. iconv knows the others as they are.
std::string iconv_name(const std::string& bare) {
  static const std::map<std::string_view, std::string_view> names = {
      {"big5hkscs", "BIG5-HKSCS"}, {"euccn", "EUC-CN"},   {"eucjp", "EUC-JP"},
      {"euckr", "CP949"},          {"euctw", "EUC-TW"},   {"latin1", "ISO-8859-1"},
      {"macroman", "MACINTOSH"},   {"shiftjis", "CP932"}, {"sjis", "CP932"}};
  if (const auto known = names.find(bare); known != names.end()) return std::string(known->second);
  if (bare.starts_with("iso8859")) return "ISO-8859-" + bare.substr(7);
  if (bare.starts_with("windows")) return "CP" + bare.substr(7);
  if (bare.starts_with("koi8")) return "KOI8-" + bare.substr(4);
  return bare;
}

/// Diffs and merges work on a file's bytes, so ASCII has to stay ASCII.
bool converts_without_loss(const std::string& bytes, const std::string& charset) {
  const auto text = convert_charset(bytes, charset.c_str(), "UTF-8");
  return text && convert_charset(*text, "UTF-8", charset.c_str()) == bytes &&
         convert_charset("a\n", "UTF-8", charset.c_str()) == "a\n";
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

size_t count_beyond_ascii(std::string_view bytes) {
  const auto starts_character = [](unsigned char byte) { return byte >= 0xC0; };
  const auto all = static_cast<size_t>(std::ranges::count_if(to_utf8(bytes), starts_character));
  return all - count_invalid(bytes);
}

FileCodec::FileCodec(const std::optional<std::string>& bytes, NamedEncoding named)
    : named_(std::move(named)) {
  const std::string name = bare_name(named_.name);
  if (bytes) {
    encoding_ = encoding_of(*bytes);
    if (encoding_ != Encoding::ascii_based || bytes->starts_with(byte_order_mark)) return;
    // A UTF-8 file can have a stray byte, and text in another encoding can be valid by chance.
    const size_t valid = count_beyond_ascii(*bytes);
    is_unknown_ = count_invalid(*bytes) > valid;
    if (valid > 0 && !is_unknown_) return;
  } else {
    if (name == "utf16le") encoding_ = Encoding::utf16le;
    if (name == "utf16be") encoding_ = Encoding::utf16be;
    adds_bom_ = name == "utf8bom" || encoding_ != Encoding::ascii_based;
  }
  if (name.empty() || name.starts_with("utf") || name.starts_with("ucs")) return;
  is_unknown_ = !converts_without_loss(bytes.value_or(""), iconv_name(name));
  if (!is_unknown_) charset_ = iconv_name(name);
}

std::string FileCodec::decode(std::string bytes) const {
  if (charset_.empty()) return decode_text(std::move(bytes));
  return convert_charset(std::move(bytes), charset_.c_str(), "UTF-8", replacement_character)
      .value_or("");
}

/// Some versions of iconv put in a similar character unasked, so the result is converted back.
std::optional<std::string> FileCodec::to_charset(std::string_view text) const {
  auto bytes = convert_charset(std::string(text), "UTF-8", charset_.c_str());
  return bytes && decode(*bytes) == text ? bytes : std::nullopt;
}

std::string FileCodec::encode(std::string text) const {
  if (adds_bom_ && !text.starts_with(byte_order_mark)) text.insert(0, byte_order_mark);
  if (charset_.empty()) return encode_text(std::move(text), encoding_);
  if (auto bytes = to_charset(text)) return *std::move(bytes);
  std::string lacking = "some of this text";
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = first_character(rest);
    rest.remove_prefix(character.size());
    if (character.size() == 1 || to_charset(character)) continue;
    lacking = describe_character(character);
    break;
  }
  throw Error(
      "Nothing changed: {} names {} as the file's encoding, which lacks {}. Use another character, "
      "or an escape.",
      named_.source, shorten(named_.name, 40), lacking);
}

std::string FileCodec::advice() const {
  const std::string fix =
      "The user can name its encoding in .editorconfig, as in `charset = latin1`, or open it in "
      "that encoding in their editor.";
  if (named_.name.empty()) return fix;
  return fmt::format("It cannot be read as {}, which {} names. {}", shorten(named_.name, 40),
                     named_.source, fix);
}

void FileCodec::require_one_encoding(std::string_view before, std::string_view after) const {
  if (!is_unknown_ || count_beyond_ascii(after) <= count_beyond_ascii(before)) return;
  throw Error(
      "Nothing changed: the file is not UTF-8, so characters beyond ASCII would be garbled in it. "
      "{} Until then, keep to ASCII.",
      advice());
}

}  // namespace galley::tools
