#include "secrets/spellings.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "galley/sandbox/base64.hpp"

namespace galley::secrets {
namespace {

/// The encoding of a shorter value would turn up by chance.
constexpr size_t shortest_encoded_value = 6;

std::string with_replaced(std::string_view text, std::string_view bytes, std::string_view format) {
  std::string result;
  for (const char byte : text) {
    const bool is_replaced = bytes.find(byte) != std::string_view::npos;
    result += is_replaced ? fmt::format(fmt::runtime(format), byte) : std::string(1, byte);
  }
  return result;
}

std::string json_escaped(std::string_view text, bool is_ascii) {
  using nlohmann::json;
  const std::string quoted = json(text).dump(-1, ' ', is_ascii, json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

std::string each_byte_as(std::string_view format, std::string_view value) {
  std::string result;
  for (const unsigned char byte : value) {
    result += fmt::format(fmt::runtime(format), byte);
  }
  return result;
}

std::string with_lower_case_escapes(std::string text) {
  for (size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
    text.replace(at, 3, lower_case(text.substr(at, 3)));
  }
  return text;
}

void add_url_spellings(std::vector<Spelling>& all, const std::string& value) {
  // Libraries differ in the signs that they keep. These are the sets of RFC 3986, JavaScript's
  // `encodeURIComponent`, Python's `quote`, `encodeURI`, and Go's paths and logins.
  std::vector<std::string> texts;
  for (const char* kept : {"", "!*'()", "/", "!*'();/?:@&=+$,#", "$&+=:@", "$&+,;="}) {
    texts.push_back(url_encoded(value, kept));
  }
  texts.push_back(with_replaced(url_encoded(value, " "), " ", "+"));
  // Browsers and Java write forms so.
  texts.push_back(with_replaced(with_replaced(url_encoded(value, " *"), " ", "+"), "~", "%7E"));
  texts.push_back(url_encoded(url_encoded(value)));
  texts.push_back(each_byte_as("%{:02X}", value));
  for (const std::string& text : texts) {
    all.push_back({".url", text});
  }
  for (const std::string& text : texts) {
    all.push_back({".url", with_lower_case_escapes(text)});
  }
}

/// Returns the characters that depend on the value alone, if `offset` bytes come before it.
std::string base64_within(const std::string& value, size_t offset) {
  constexpr size_t bits = 6;
  const size_t start = (offset * 8 + bits - 1) / bits;
  const size_t end = (offset + value.size()) * 8 / bits;
  return sandbox::to_base64(std::string(offset, '\0') + value).substr(start, end - start);
}

void add_encoded_spellings(std::vector<Spelling>& all, const std::string& value) {
  std::vector<std::string> texts = {sandbox::to_base64(value), sandbox::to_base64(value + '\n')};
  for (size_t offset = 0; offset < 3; ++offset) {
    texts.push_back(base64_within(value, offset));
  }
  for (const std::string& text : texts) {
    all.push_back({".base64", text, true});
    all.push_back({".base64", with_replaced(with_replaced(text, "+", "-"), "/", "_"), true});
  }
  for (const char* format : {"{:02x}", "{:02X}", "{:02x} ", "{:02X} "}) {
    all.push_back({".hex", std::string(trim(each_byte_as(format, value))), true});
  }
}

}  // namespace

std::vector<Spelling> spellings_of(const std::string& value) {
  std::vector<Spelling> all = {{"", value}};
  add_url_spellings(all, value);
  all.insert(all.end(), {{".json", json_escaped(value, false)},
                         {".json", json_escaped(value, true)},
                         {".json", with_replaced(json_escaped(value, true), "/", "\\{}")},
                         {".json", json_escaped(json_escaped(value, false), false)},
                         {".shell", with_replaced(value, "\"$\\`", "\\{}")},
                         {".shell", with_replaced(value, "'", "'\\''")}});
  if (value.size() >= shortest_encoded_value) add_encoded_spellings(all, value);
  return all;
}

bool ends_like_encoded_line(std::string_view text) {
  // `od` has the shortest lines, of 16 bytes with spaces between them.
  constexpr size_t shortest_line = 47;
  if (text.size() < shortest_line) return false;
  text.remove_prefix(text.size() - shortest_line);
  const auto is_base64 = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '+' || byte == '/' || byte == '-' || byte == '_';
  };
  const auto is_spaced_hex = [](unsigned char byte) {
    return std::isxdigit(byte) != 0 || byte == ' ';
  };
  return std::ranges::all_of(text, is_base64) || std::ranges::all_of(text, is_spaced_hex);
}

}  // namespace galley::secrets
