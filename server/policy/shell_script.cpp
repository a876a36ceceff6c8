#include "policy/shell_script.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>

namespace galley::policy {
namespace {

bool is_keyword(const std::string& word) {
  static const std::set<std::string_view> keywords = {
      "!",    "[[", "{",   "}",        "case", "coproc", "do",   "done", "elif",  "else",
      "esac", "fi", "for", "function", "if",   "select", "then", "time", "until", "while"};
  return keywords.contains(word);
}

bool is_assignment(const std::string& word) {
  const size_t equals = word.find('=');
  return equals != std::string::npos && equals > 0 && word.find('/') > equals;
}

bool skip_any(std::string_view& text, std::initializer_list<std::string_view> starts) {
  const auto* found =
      std::ranges::find_if(starts, [&](std::string_view start) { return text.starts_with(start); });
  if (found != starts.end()) text.remove_prefix(found->size());
  return found != starts.end();
}

/// Returns what follows a redirection that joins the two outputs or names `/dev/null`, if the text
/// starts with one.
std::optional<std::string_view> after_harmless_redirection(std::string_view text) {
  if (!skip_any(text, {"2>&1", "1>&2", ">&2"})) {
    if (!skip_any(text, {"1>>", "2>>", "&>>", ">>", "1>", "2>", "&>", ">", "<"}))
      return std::nullopt;
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    if (!skip_any(text, {"/dev/null"})) return std::nullopt;
  }
  if (!text.empty() && text.find_first_of(" \t\n;&|") != 0) return std::nullopt;
  return text;
}

bool is_number(const std::string& word) {
  return word.find_first_not_of("0123456789") == std::string::npos;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  ShellScript parse() && {
    while (!rest_.empty()) {
      if (!skip_harmless_redirection()) step(take());
    }
    end_command();
    return std::move(script_);
  }

 private:
  char take() {
    const char next = rest_.front();
    rest_.remove_prefix(1);
    return next;
  }

  void unsupported(const char* reason) {
    if (script_.unsupported_syntax.empty()) script_.unsupported_syntax = reason;
  }

  std::string& word() { return word_ ? *word_ : word_.emplace(); }

  /// One that comes before its command's name is not supported, since after a line continuation
  /// `&` and `>` are the one operator `&>`.
  bool skip_harmless_redirection() {
    const auto after = after_harmless_redirection(rest_);
    if (!after || is_target_) return false;
    // A digit belongs to the word that it follows, and a number before `>` may be a descriptor.
    if (word_ && (rest_.find_first_of("12") == 0 || is_number(*word_))) return false;
    end_word();
    if (command_.empty()) return false;
    rest_ = *after;
    script_.has_redirection = true;
    return true;
  }

  void separator(char next) {
    end_command();
    if (next != '\n') syntax_.joined_by += next;
  }

  void step(char next) {
    if (next == ' ' || next == '\t') return end_word();
    if (next == '\'') return single_quotes();
    if (next == '"') return double_quotes();
    if (next == '\\') return escape();
    if (next == '#' && !word_) return rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    if (next == '<' || next == '>') return redirection();
    if (next == '$' || next == '`') unsupported("a substitution");
    if (next == '`') in_backticks_ = !in_backticks_;
    // Like `$(`, it leaves a mark in the word that it is part of.
    if (next == '`' && in_backticks_) word() += '$';
    if (next == '(' || next == ')') unsupported("parentheses");
    if (std::string_view(";&|\n()`").find(next) != std::string_view::npos) return separator(next);
    check_for_expansion(next);
    word() += next;
  }

  void check_for_expansion(char next) {
    // After a name, `[` opens a subscript, which takes in spaces and operators.
    const bool is_test = !word_ && rest_.starts_with(' ');
    const bool expands = next == '*' || next == '?' || (next == '[' && !is_test);
    syntax_.has_pattern = syntax_.has_pattern || expands;
    if (expands && command_.empty()) unsupported("a pattern in a command's name");
    if (next == '{' && !rest_.starts_with('}')) unsupported("braces");
    // `a{},b}` is `a}` and `ab`.
    if (next == '}' && word().find("{}") != std::string::npos) unsupported("braces");
  }

  void escape() {
    if (rest_.empty()) return unsupported("a trailing backslash");
    const char next = take();
    if (next != '\n') word() += next;
  }

  void single_quotes() {
    const size_t end = rest_.find('\'');
    if (end == std::string_view::npos) return unsupported("an unclosed quote");
    word() += rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
  }

  void double_quotes() {
    std::string& text = word();
    while (!rest_.empty()) {
      const char next = take();
      if (next == '"') return;
      if (next == '$' || next == '`') unsupported("a substitution");
      if (next == '\\' && rest_.find_first_of("$`\"\\\n") == 0) {
        escape();
      } else {
        text += next;
      }
    }
    unsupported("an unclosed quote");
  }

  /// Drops the descriptor before the operator and the target after it.
  void redirection() {
    unsupported("a redirection");
    if (word_ && is_number(*word_)) word_.reset();
    end_word();
    rest_.remove_prefix(std::min(rest_.find_first_not_of("<>&|"), rest_.size()));
    is_target_ = true;
  }

  void end_word() {
    if (!word_) return;
    std::string text = std::move(*word_);
    word_.reset();
    const bool assigns = !is_target_ && command_.empty() && is_assignment(text);
    if (assigns) unsupported("a variable assignment");
    if (std::exchange(is_target_, false) || assigns)
      return script_.other_words.push_back(std::move(text));
    if (command_.empty() && is_keyword(text)) return unsupported("shell control flow");
    command_.push_back(std::move(text));
  }

  void end_command() {
    end_word();
    is_target_ = false;
    if (command_.empty()) return;
    script_.commands.push_back(std::exchange(command_, {}));
    script_.syntax.push_back(std::exchange(syntax_, {}));
  }

  std::string_view rest_;
  ShellScript script_;
  Words command_;
  CommandSyntax syntax_;
  std::optional<std::string> word_;
  bool is_target_ = false;
  bool in_backticks_ = false;
};

}  // namespace

ShellScript parse_shell(std::string_view text) {
  return Parser(text).parse();
}

std::string quote_words(std::span<const std::string> words) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+./,:@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      text += word;
      continue;
    }
    text += '\'';
    for (const char character : word) {
      text += character == '\'' ? std::string("'\\''") : std::string(1, character);
    }
    text += '\'';
  }
  return text;
}

}  // namespace galley::policy
