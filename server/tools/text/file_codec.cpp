#include "tools/text/file_codec.hpp"

#include "base/characters.hpp"
#include "base/charset.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::tools {

FileCodec::FileCodec(const std::optional<std::string>& bytes, NamedEncoding named)
    : named_(std::move(named)) {
  const std::string name = bare_encoding_name(named_.name);
  if (bytes) {
    encoding_ = encoding_of(*bytes);
    if (encoding_ != Encoding::ascii_based || bytes->starts_with(byte_order_mark)) return;
    if (is_plainly_utf8(*bytes)) return;
    is_unknown_ = to_utf8(*bytes) != *bytes;
  } else {
    if (name == "utf16le") encoding_ = Encoding::utf16le;
    if (name == "utf16be") encoding_ = Encoding::utf16be;
    adds_bom_ = name == "utf8bom" || encoding_ != Encoding::ascii_based;
  }
  const std::string charset = legacy_charset(name);
  if (charset.empty()) return;
  is_unknown_ = !from_charset(bytes.value_or(""), charset);
  if (!is_unknown_) charset_ = charset;
}

std::string FileCodec::decode(std::string bytes) const {
  if (charset_.empty()) return decode_text(std::move(bytes));
  return convert_charset(std::move(bytes), charset_.c_str(), "UTF-8", replacement_character)
      .value_or("");
}

std::string FileCodec::encode(std::string text) const {
  if (adds_bom_ && !text.starts_with(byte_order_mark)) text.insert(0, byte_order_mark);
  if (charset_.empty()) return encode_text(std::move(text), encoding_);
  if (auto bytes = to_charset(text, charset_)) return *std::move(bytes);
  std::string lacking = "some of this text";
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = first_character(rest);
    rest.remove_prefix(character.size());
    if (character.size() == 1 || to_charset(std::string(character), charset_)) continue;
    lacking = describe_character(character);
    break;
  }
  throw Error(
      "Nothing changed: {} names {} as the file's encoding, which lacks {}. Use another character, "
      "or an escape.",
      named_.source, shorten(named_.name, 40), lacking);
}

std::string FileCodec::advice() const {
  constexpr const char* fix =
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
