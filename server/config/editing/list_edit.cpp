#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "config/config.hpp"
#include "config/parse_toml.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

/// Edits TOML by the positions that the parser reports, since writing it back would lose comments.
class Editor {
 public:
  explicit Editor(std::string_view text)
      : text_(text),
        ending_(text.find("\r\n") != std::string_view::npos ? "\r\n" : "\n"),
        table_(parse_toml(text)) {}

  std::string add(std::string_view section, std::string_view name, const std::string& item) && {
    const toml::table* table = table_[section].as_table();
    const std::string assignment = fmt::format("{} = [{}]", name, item);
    if (const toml::array* list = table_[section][name].as_array()) {
      if (!holds(*list, item)) add_item(*list, item);
    } else if (table == nullptr) {
      end_last_line();
      text_ += fmt::format("{0}[{2}]{1}{3}{1}", text_.empty() ? "" : ending_, ending_, section,
                           assignment);
    } else {
      add_key(*table, section, assignment);
    }
    return std::move(text_);
  }

 private:
  static bool holds(const toml::array& list, const std::string& item) {
    const toml::table parsed = parse_toml("item = " + item);
    return std::ranges::any_of(list, [&](const toml::node& other) {
      return other.is_string() ? other.value<std::string>() == parsed["item"].value<std::string>()
                               : other.is_integer() && other.value<std::int64_t>() ==
                                                           parsed["item"].value<std::int64_t>();
    });
  }

  /// The parser counts characters, not bytes.
  size_t offset_of(const toml::source_position& position) const {
    size_t offset = 0;
    for (size_t line = 1; line < position.line; ++line) {
      offset = next_line(offset);
    }
    for (size_t column = 1; column < position.column; ++column) {
      do {
        ++offset;
      } while ((static_cast<unsigned char>(text_[offset]) & 0xC0U) == 0x80U);
    }
    return offset;
  }

  size_t next_line(size_t offset) const {
    return std::min(text_.find('\n', offset), text_.size() - 1) + 1;
  }

  void end_last_line() {
    if (!text_.empty() && !text_.ends_with('\n')) text_ += ending_;
  }

  /// At the front, where it cannot come between an item and its comment.
  void add_item(const toml::array& list, const std::string& item) {
    const size_t bracket = offset_of(list.source().begin);
    if (list.empty() || list.front().source().begin.line == list.source().begin.line) {
      text_.insert(bracket + 1, item + (list.empty() ? "" : ", "));
      return;
    }
    const size_t first_line = offset_of({list.front().source().begin.line, 1});
    const std::string indent =
        text_.substr(first_line, text_.find_first_not_of(" \t", first_line) - first_line);
    text_.insert(next_line(bracket), indent + item + "," + ending_);
  }

  void add_key(const toml::table& table, std::string_view section, const std::string& assignment) {
    const size_t start = offset_of(table.source().begin);
    if (table.is_inline()) {
      text_.insert(start + 1, " " + assignment + (table.empty() ? " " : ","));
    } else if (text_[start] == '[') {
      end_last_line();
      text_.insert(next_line(start), assignment + ending_);
    } else {
      // The section exists only through dotted keys.
      text_.insert(offset_of({table.source().begin.line, 1}),
                   fmt::format("{}.{}{}", section, assignment, ending_));
    }
  }

  std::string text_;
  std::string ending_;
  toml::table table_;
};

}  // namespace

std::string add_to_list(const std::string& toml, std::string_view key, const std::string& item) {
  const std::string_view body = without_bom(toml);
  const size_t dot = key.find('.');
  try {
    const std::string edited = Editor(body).add(key.substr(0, dot), key.substr(dot + 1), item);
    std::ignore = parse_toml(edited);
    return toml.substr(0, toml.size() - body.size()) + edited;
  } catch (const toml::parse_error& failure) {
    throw Error("cannot add to {}: line {}: {}", key, failure.source().begin.line,
                failure.description());
  }
}

std::string to_toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

}  // namespace galley::config
