#include "base/encoding.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <memory>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley {
namespace {

constexpr std::string_view little_endian_bom = "\xFF\xFE";
constexpr std::string_view big_endian_bom = "\xFE\xFF";
constexpr size_t whole_file_limit = size_t{16} << 20;

std::optional<std::string> from_utf16(std::string_view bytes) {
  if (!has_utf16_bom(bytes)) return std::nullopt;
  const char* charset = bytes.starts_with(big_endian_bom) ? "UTF-16BE" : "UTF-16LE";
  auto text = convert_charset(std::string(bytes), charset, "UTF-8");
  // UTF-32 starts with the same bytes.
  return text && !is_binary(*text) ? std::move(text) : std::nullopt;
}

}  // namespace

std::optional<std::string> convert_charset(std::string bytes, const char* from, const char* to,
                                           std::string_view replacement) {
  iconv_t opened = ::iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter(opened,
                                                                                    ::iconv_close);
  std::string converted;
  std::array<char, 4096> chunk{};
  char* input = bytes.data();
  for (size_t unread = bytes.size(); unread > 0;) {
    char* output = chunk.data();
    size_t room = chunk.size();
    const size_t result = ::iconv(converter.get(), &input, &unread, &output, &room);
    const bool is_invalid = result == static_cast<size_t>(-1) && errno != E2BIG;
    converted.append(chunk.data(), output);
    if (!is_invalid || unread == 0) continue;
    if (replacement.empty()) return std::nullopt;
    converted += replacement;
    ++input;
    --unread;
  }
  // A converter may hold back its last character, in case an accent follows.
  char* output = chunk.data();
  size_t room = chunk.size();
  ::iconv(converter.get(), nullptr, nullptr, &output, &room);
  converted.append(chunk.data(), output);
  return converted;
}

bool has_utf16_bom(std::string_view bytes) {
  return bytes.starts_with(little_endian_bom) || bytes.starts_with(big_endian_bom);
}

Encoding encoding_of(std::string_view bytes) {
  if (from_utf16(bytes))
    return bytes.starts_with(big_endian_bom) ? Encoding::utf16be : Encoding::utf16le;
  return is_binary(bytes) ? Encoding::binary : Encoding::ascii_based;
}

std::string decode_text(std::string bytes) {
  return from_utf16(bytes).value_or(std::move(bytes));
}

std::string encode_text(std::string text, Encoding encoding) {
  if (encoding != Encoding::utf16le && encoding != Encoding::utf16be) return text;
  const char* charset = encoding == Encoding::utf16be ? "UTF-16BE" : "UTF-16LE";
  if (auto bytes = convert_charset(std::move(text), "UTF-8", charset)) return *std::move(bytes);
  throw Error("The text cannot be converted to {}.", charset);
}

std::string read_text_start(const sandbox::Fd& file, size_t limit) {
  std::string bytes = file.read(limit);
  // UTF-16 is converted whole, since a cut could fall inside a character.
  if (has_utf16_bom(bytes)) bytes += file.read(whole_file_limit);
  return decode_text(std::move(bytes)).substr(0, limit);
}

}  // namespace galley
