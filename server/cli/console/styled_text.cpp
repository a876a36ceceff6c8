#include "cli/console/styled_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cwchar>

#include "base/characters.hpp"
#include "base/text.hpp"

namespace galley::cli {
namespace {

constexpr std::string_view sgr_reset = "\x1B[0m";
constexpr size_t tab_columns = 4;

locale_t find_utf8_locale() {
  for (const char* name : {"C.UTF-8", "en_US.UTF-8", ""}) {
    if (locale_t found = ::newlocale(LC_CTYPE_MASK, name, nullptr)) return found;
  }
  return nullptr;
}

/// One character, or one SGR sequence.
std::string_view first_unit(std::string_view text) {
  if (!text.starts_with('\x1B')) return first_character(text);
  return text.substr(0, std::min(text.find('m'), text.size() - 1) + 1);
}

size_t unit_columns(std::string_view unit) {
  if (unit.size() == 1) return unit.front() >= ' ' ? 1 : 0;
  if (unit.starts_with('\x1B')) return 0;
  const int columns = ::wcwidth(static_cast<wchar_t>(code_point(unit)));
  return columns < 0 ? 1 : static_cast<size_t>(columns);
}

/// Returns how many bytes of the text go on its first row.
size_t first_row_size(std::string_view text, size_t width, Break where) {
  size_t columns = 0;
  size_t after_space = 0;
  for (size_t at = 0; at < text.size();) {
    const std::string_view unit = first_unit(text.substr(at));
    const size_t more = unit_columns(unit);
    const bool may_break = unit == " " && where == Break::between_words;
    if (more > 0 && columns > 0 && columns + more > width) {
      if (may_break) return at + 1;
      return after_space > 0 ? after_space : at;
    }
    columns += more;
    at += unit.size();
    if (may_break) after_space = at;
  }
  return text.size();
}

std::string without_tabs(std::string_view line) {
  std::string expanded;
  for (size_t tab = line.find('\t'); tab != std::string_view::npos; tab = line.find('\t')) {
    const std::string_view before = line.substr(0, tab);
    expanded.append(before).append(tab_columns - columns_of(before) % tab_columns, ' ');
    line.remove_prefix(tab + 1);
  }
  return expanded.append(line);
}

/// Makes a row stand alone. `open` is the style in force before it, and becomes that after it.
std::string with_own_styles(std::string_view row, std::string& open) {
  const std::string whole = open + std::string(row);
  if (const size_t last = row.rfind('\x1B'); last != std::string_view::npos) {
    const std::string_view sequence = first_unit(row.substr(last));
    open = sequence == sgr_reset ? "" : sequence;
  }
  return whole + std::string(open.empty() ? "" : sgr_reset);
}

}  // namespace

Utf8Locale::Utf8Locale() {
  static locale_t utf8 = find_utf8_locale();
  previous_ = ::uselocale(utf8);
}

bool wants_colour() {
  static const bool wants =
      environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb";
  return wants;
}

std::string styled(std::string_view text, std::string_view codes) {
  if (codes.empty() || text.empty() || !wants_colour()) return make_visible(text);
  return fmt::format("\x1B[{}m{}{}", codes, make_visible(text), sgr_reset);
}

size_t columns_of(std::string_view text) {
  const Utf8Locale locale;
  size_t columns = 0;
  while (!text.empty()) {
    const std::string_view unit = first_unit(text);
    columns += unit_columns(unit);
    text.remove_prefix(unit.size());
  }
  return columns;
}

Rows wrap(std::string_view text, size_t width, Break where) {
  const Utf8Locale locale;
  Rows rows;
  std::string open;
  for (const std::string& line : split(std::string(text) + "\n", '\n')) {
    const std::string expanded = without_tabs(line);
    std::string_view rest = expanded;
    do {
      const size_t size = first_row_size(rest, width, where);
      rows.push_back(with_own_styles(rest.substr(0, size), open));
      rest.remove_prefix(size);
    } while (!rest.empty());
  }
  return rows;
}

std::string take_whole_lines(std::string& text) {
  const size_t end = text.rfind('\n');
  if (end == std::string::npos) return "";
  std::string open;
  std::string lines = with_own_styles(std::string_view(text).substr(0, end), open) + "\n";
  text.erase(0, end + 1);
  text = text == sgr_reset ? "" : open + text;
  return lines;
}

std::string fit(std::string_view text, size_t width) {
  const Rows rows = wrap(text, width, Break::anywhere);
  if (rows.size() == 1) return rows.front();
  return wrap(rows.front(), std::max<size_t>(width, 2) - 1, Break::anywhere).front() + "…";
}

}  // namespace galley::cli
