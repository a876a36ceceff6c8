#include "http/charset.hpp"

#include <algorithm>
#include <array>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace galley::http {
namespace {

constexpr size_t declaration_limit = 2048;
constexpr const char* legacy_charset = "windows-1252";

/// Empty unless it is one of the web's, so that a server cannot pick among all of iconv's modules.
std::string charset_in(std::string_view declaration) {
  constexpr std::string_view key = "charset=";
  constexpr std::array families = {"utf-8", "utf-16", "iso-8859-", "windows-125", "koi8-",
                                   "big5",  "gb",     "euc-",      "shift_jis",   "iso-2022-jp"};
  std::string name = lower_case(declaration);
  const size_t start = name.find(key);
  if (start == std::string::npos) return "";
  name.erase(0, name.find_first_not_of("\"' ", start + key.size()));
  name = name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_"));
  if (name == "iso-8859-1") return legacy_charset;
  if (name == "shift_jis") return "cp932";
  const auto begins_it = [&](const char* family) { return name.starts_with(family); };
  return std::ranges::any_of(families, begins_it) ? name : "";
}

/// A download may have been cut in the middle of a character.
bool looks_like_utf8(std::string_view bytes) {
  const std::string text = to_utf8(bytes);
  return text == bytes ||
         (bytes.size() > declaration_limit && text.starts_with(bytes.substr(0, bytes.size() - 3)));
}

}  // namespace

bool is_html(const std::string& content_type) {
  const std::string type = lower_case(content_type);
  return type.starts_with("text/html") || type.starts_with("application/xhtml");
}

std::string decode(std::string_view body, const std::string& content_type) {
  if (body.starts_with(byte_order_mark)) return to_utf8(without_bom(body));
  std::string charset = has_utf16_bom(body) ? "utf-16" : charset_in(content_type);
  if (charset.empty() && is_html(content_type)) {
    charset = charset_in(body.substr(0, declaration_limit));
    // If it were, the declaration could not have been read.
    if (charset.starts_with("utf-16")) charset = "utf-8";
  }
  if (charset.empty()) charset = looks_like_utf8(body) ? "utf-8" : legacy_charset;
  auto text = convert_charset(std::string(body), charset.c_str(), "UTF-8", replacement_character);
  return text ? *std::move(text) : to_utf8(body);
}

}  // namespace galley::http
