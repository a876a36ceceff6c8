#include "base/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <numeric>
#include <random>

#include "base/characters.hpp"
#include "galley/protocol/json.hpp"

namespace galley {
namespace {

bool is_invisible(char32_t code) {
  const bool is_control = code < 0x20 || (code >= 0x7F && code <= 0x9F);
  const bool sets_direction = code == 0x061C || code == 0x200E || code == 0x200F ||
                              (code >= 0x2028 && code <= 0x202E) ||
                              (code >= 0x2066 && code <= 0x2069);
  return is_control || sets_direction;
}

std::string spell_out(std::string_view bytes, std::string_view kept) {
  const std::string text = to_utf8(bytes);
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = first_character(rest);
    const char32_t code = code_point(character);
    if (!is_invisible(code) || kept.find(character) != std::string_view::npos) {
      result += character;
    } else if (code < 0x20) {
      result += {'^', static_cast<char>('@' + code)};
    } else {
      result += fmt::format("<U+{:04X}>", static_cast<std::uint32_t>(code));
    }
    rest.remove_prefix(character.size());
  }
  return result;
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  if (std::ranges::all_of(bytes, is_ascii)) return std::string(bytes);
  return parse_json(dump_json(bytes)).get<std::string>();
}

bool is_binary(std::string_view bytes) {
  return bytes.substr(0, 8000).find('\0') != std::string_view::npos;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string_view last_bytes(std::string_view text, size_t count) {
  return text.substr(text.size() - std::min(text.size(), count));
}

std::string_view first_line_of(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

std::string_view without_ending(std::string_view line) {
  if (line.ends_with("\r\n")) return line.substr(0, line.size() - 2);
  return line.ends_with('\n') ? line.substr(0, line.size() - 1) : line;
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) {
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return lower;
}

std::string with_plain_endings(std::string_view text) {
  std::string plain;
  for (const std::string_view line : split_lines(text)) {
    plain += without_ending(line);
    if (line.ends_with('\n')) plain += '\n';
  }
  return plain;
}

std::string url_encoded(std::string_view text, std::string_view kept) {
  const std::string plain = fmt::format("-._~{}", kept);
  std::string encoded;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    const bool stays =
        (code < 0x80 && std::isalnum(code) != 0) || plain.find(byte) != std::string::npos;
    encoded += stays ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
  return encoded;
}

std::string url_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char code = 0;
    const bool is_escape =
        text.size() >= 3 && text.front() == '%' &&
        std::from_chars(text.data() + 1, text.data() + 3, code, 16).ptr == text.data() + 3;
    decoded += is_escape ? static_cast<char>(code) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::pair<std::string_view, std::string_view> split_first_word(std::string_view text) {
  const size_t end = std::min(text.find_first_of(" \t\r\n"), text.size());
  return {text.substr(0, end), trim(text.substr(end))};
}

std::optional<size_t> parse_count(std::string_view text) {
  size_t count = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), count);
  return parsed.ec == std::errc() && parsed.ptr == text.end() ? std::optional(count) : std::nullopt;
}

size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (letter == right[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

std::string shorten(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  while (limit > 0 && is_continuation(text[limit])) {
    --limit;
  }
  return fmt::format("{}…", text.substr(0, limit));
}

std::string make_visible(std::string_view text) {
  return spell_out(text, "\t\n");
}

std::string visible_line(std::string_view text) {
  return spell_out(text, "\t");
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return count_of(bytes, "byte");
  auto amount = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB"}) {
    if (amount < 1024) return fmt::format("{:.1f} {}", amount, unit);
    amount /= 1024;
  }
  return fmt::format("{:.1f} GiB", amount);
}

std::string short_count(std::int64_t count) {
  const auto number = static_cast<double>(count);
  if (count < 1000) return std::to_string(count);
  return count < 1'000'000 ? fmt::format("{:.1f}k", number / 1e3)
                           : fmt::format("{:.1f}M", number / 1e6);
}

std::string random_id() {
  // Making one asks the processor for its features, which is slow in a virtual machine.
  thread_local std::random_device source;
  return fmt::format("{:06x}{:06x}", source() & 0xFFFFFFU, source() & 0xFFFFFFU);
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return std::string(trim(value != nullptr ? value : ""));
}

}  // namespace galley
