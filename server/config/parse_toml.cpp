#include "config/parse_toml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace galley::config {
namespace {

constexpr size_t toml_depth_limit = 16;
constexpr size_t toml_item_limit = 20'000;

/// Returns the offset just past the string whose first quote is at `start`.
size_t end_of_toml_string(std::string_view text, size_t start) {
  const char quote = text[start];
  const bool is_multiline = text.substr(start).starts_with(std::string(3, quote));
  const std::string delimiter(is_multiline ? 3 : 1, quote);
  size_t at = start + delimiter.size();
  while (at < text.size() && !text.substr(at).starts_with(delimiter)) {
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  }
  if (!is_multiline) return at + 1;
  // A multi-line string may end in up to two quotes of its own.
  return std::min(text.find_first_not_of(quote, at), at + 5);
}

/// Refuses what toml++ cannot. It recurses once for each part of a dotted key, searches its tables
/// linearly, and meets a few syntax errors with a failed assertion or undefined behaviour.
class TomlScreen {
 public:
  explicit TomlScreen(std::string_view text) : text_(without_bom(text)) {}

  void check() {
    while (at_ < text_.size()) {
      if (is_among("\"'")) {
        at_ = end_of_toml_string(text_, at_);
      } else if (is_among("#")) {
        at_ = text_.find('\n', at_);
      } else {
        check_syntax();
        check_limits();
        ++at_;
      }
    }
  }

 private:
  bool is_among(std::string_view bytes) const {
    return bytes.find(text_[at_]) != std::string_view::npos;
  }

  bool has_digit_at(size_t at) const {
    return at < text_.size() && std::isdigit(static_cast<unsigned char>(text_[at])) != 0;
  }

  bool follows_date() const {
    return at_ >= 10 && text_[at_ - 6] == '-' && text_[at_ - 3] == '-' && has_digit_at(at_ - 1);
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    const auto line = std::ranges::count(text_.substr(0, at_), '\n') + 1;
    throw toml::parse_error(reason.c_str(),
                            toml::source_position{static_cast<toml::source_index>(line), 1});
  }

  void check_syntax() {
    if (static_cast<unsigned char>(text_[at_]) > 127)
      refuse("only ASCII may stand outside quotes. Is there a curly quote or a no-break space?");
    if (is_among("}") && brackets_.ends_with('[')) refuse("a list ends with } in place of ]");
    if (is_among("[") && brackets_.empty() && !is_in_value_) check_header();
    if (is_among("Tt") && is_in_value_ && follows_date() && !has_digit_at(at_ + 1))
      refuse("a date's T must be followed by a time");
    if (is_among("=\n") && brackets_.empty()) is_in_value_ = is_among("=");
    if (is_among("[{")) brackets_ += text_[at_];
    if (is_among("]}") && !brackets_.empty()) brackets_.pop_back();
  }

  void check_header() const {
    const size_t inside = at_ + (text_.substr(at_).starts_with("[[") ? 2 : 1);
    const size_t name = text_.find_first_not_of(" \t", inside);
    const char first = name != std::string_view::npos ? text_[name] : '\n';
    if (std::isalnum(static_cast<unsigned char>(first)) == 0 &&
        std::string_view("_-\"'").find(first) == std::string_view::npos)
      refuse("a section needs a name, as in [sandbox]");
  }

  void check_limits() {
    if (is_among("=,[]{}\n")) key_parts_ = 1;
    if (is_among(".") && ++key_parts_ > toml_depth_limit)
      refuse(fmt::format("a key has more than {} parts", toml_depth_limit));
    if (brackets_.size() > toml_depth_limit)
      refuse(fmt::format("values are nested more than {} deep", toml_depth_limit));
    if (is_among(".=,[{") && ++items_ > toml_item_limit)
      refuse(fmt::format("there are more than {} keys and values", toml_item_limit));
  }

  std::string_view text_;
  size_t at_ = 0;
  /// These are the brackets and braces that are still open.
  std::string brackets_;
  bool is_in_value_ = false;
  size_t key_parts_ = 1;
  size_t items_ = 0;
};

}  // namespace

toml::table parse_toml(std::string_view text, const std::string& path) {
  TomlScreen(text).check();
  return toml::parse(text, path);
}

}  // namespace galley::config
