#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "workspace/tool_settings/formats.hpp"

// An init script is a program in Groovy or Kotlin, so only its tokens can be told apart. A string
// is emptied if its statement or its block has a secret's name.
namespace galley::workspace {
namespace {

struct ScriptToken {
  enum class Kind : std::uint8_t { name, string, other };

  Kind kind = Kind::other;
  std::string text;
  /// These surround a string.
  std::string quotes;
};

bool is_script_name_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_';
}

class ScriptLexer {
 public:
  explicit ScriptLexer(std::string_view text) : text_(text) {}

  std::vector<ScriptToken> tokens() && {
    while (at_ < text_.size()) {
      const std::string_view rest = text_.substr(at_);
      if (rest.starts_with("//")) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (rest.starts_with("/*")) {
        at_ = end_of("*/", at_ + 2, "comment") + 2;
        tokens_.push_back({.text = " "});
      } else if (rest.front() == '"' || rest.front() == '\'') {
        const std::string triple(3, rest.front());
        take_string(rest.starts_with(triple) ? triple : triple.substr(2));
      } else if (rest.front() == '/' && expects_value()) {
        take_string("/");
      } else {
        const auto length = static_cast<size_t>(
            std::ranges::find_if_not(rest, is_script_name_letter) - rest.begin());
        tokens_.push_back({length > 0 ? ScriptToken::Kind::name : ScriptToken::Kind::other,
                           std::string(rest.substr(0, std::max<size_t>(length, 1)))});
        at_ += tokens_.back().text.size();
      }
    }
    return std::move(tokens_);
  }

 private:
  /// Where a value is expected, a slash starts one of Groovy's strings and does not divide.
  bool expects_value() const {
    const size_t last = at_ == 0 ? std::string_view::npos : text_.find_last_not_of(" \t", at_ - 1);
    return last != std::string_view::npos &&
           std::string_view("=~(,:").find(text_[last]) != std::string_view::npos;
  }

  [[noreturn]] void fail(const char* what) const {
    throw Error("a {} in line {} has no end", what,
                std::ranges::count(text_.substr(0, at_), '\n') + 1);
  }

  size_t end_of(std::string_view mark, size_t from, const char* what) const {
    const size_t end = text_.find(mark, from);
    if (end == std::string_view::npos) fail(what);
    return end;
  }

  void take_string(const std::string& quotes) {
    const size_t start = at_ + quotes.size();
    size_t end = start;
    while (end < text_.size() && !text_.substr(end).starts_with(quotes)) {
      if (text_[end] == '\n' && quotes.size() == 1) fail("string");
      if (quotes.front() == '"' && text_.substr(end).starts_with("${"))
        end = end_of("}", end, "string");
      end += text_[end] == '\\' ? 2 : 1;
    }
    if (end >= text_.size()) fail("string");
    tokens_.push_back(
        {ScriptToken::Kind::string, std::string(text_.substr(start, end - start)), quotes});
    at_ = end + quotes.size();
  }

  std::string_view text_;
  size_t at_ = 0;
  std::vector<ScriptToken> tokens_;
};

using ScriptStatement = std::span<ScriptToken>;

/// A statement ends at a brace, a semicolon, or a line's end that nothing continues.
std::vector<ScriptStatement> statements_of(std::vector<ScriptToken>& tokens) {
  std::vector<ScriptStatement> statements;
  size_t start = 0;
  char last = ' ';
  for (size_t at = 0; at < tokens.size(); ++at) {
    const char mark = tokens[at].kind == ScriptToken::Kind::other ? tokens[at].text.front() : 'a';
    const bool is_continued = std::string_view("=(,+:").find(last) != std::string_view::npos;
    if (mark == '{' || mark == '}' || mark == ';' || (mark == '\n' && !is_continued) ||
        at + 1 == tokens.size()) {
      statements.push_back(std::span(tokens).subspan(start, at + 1 - start));
      start = at + 1;
    }
    if (std::isspace(static_cast<unsigned char>(mark)) == 0) last = mark;
  }
  return statements;
}

class ScriptFilter {
 public:
  explicit ScriptFilter(SettingsFilter& filter) : filter_(filter) {}

  void apply(const std::vector<ScriptStatement>& statements) {
    for (const ScriptStatement statement : statements) {
      note_secret_variable(statement);
    }
    std::vector<bool> blocks_are_secret = {false};
    for (const ScriptStatement statement : statements) {
      const bool is_secret = blocks_are_secret.back() || names_a_secret(statement);
      const ScriptToken& last = statement.back();
      const char end = last.kind == ScriptToken::Kind::other ? last.text.front() : ' ';
      if (!drop_proxy(statement)) filter_strings(statement, is_secret && end != '{');
      if (end == '{')
        blocks_are_secret.push_back(blocks_are_secret.back() || opens_credentials(statement));
      if (end == '}' && blocks_are_secret.size() > 1) blocks_are_secret.pop_back();
    }
  }

 private:
  static bool opens_credentials(ScriptStatement statement) {
    return std::ranges::any_of(
        statement, [](const ScriptToken& token) { return token.text == "credentials"; });
  }

  /// A string that is looked up, or set, is the name of a property rather than its value.
  static bool is_property_name(ScriptStatement statement, size_t at) {
    while (at > 0 && (statement[at - 1].text == " " || statement[at - 1].text == "("))
      --at;
    if (at == 0 || statement[at - 1].kind == ScriptToken::Kind::string) return false;
    const std::string before = lower_case(statement[at - 1].text);
    return before == "[" || before == "getenv" || before == "environmentvariable" ||
           before == "get" || before == "set" || before == "put" || before == "create" ||
           before.ends_with("property");
  }

  bool names_a_secret(ScriptStatement statement) const {
    for (size_t at = 0; at < statement.size(); ++at) {
      const ScriptToken& token = statement[at];
      const bool is_name =
          token.kind == ScriptToken::Kind::name ||
          (token.kind == ScriptToken::Kind::string && is_property_name(statement, at));
      if (is_name && sandbox::is_secret_name(token.text)) return true;
      if (is_name && secret_variables_.contains(token.text)) return true;
    }
    return false;
  }

  /// After `password = p`, the string that `p` was given is a secret too.
  void note_secret_variable(ScriptStatement statement) {
    const ScriptToken* target = nullptr;
    const ScriptToken* value = nullptr;
    for (const ScriptToken& token : statement) {
      if (token.kind != ScriptToken::Kind::other) target = std::exchange(value, &token);
    }
    if (target == nullptr || target->kind != ScriptToken::Kind::name ||
        !sandbox::is_secret_name(target->text))
      return;
    if (value->kind == ScriptToken::Kind::name) secret_variables_.insert(value->text);
    if (value->kind == ScriptToken::Kind::string && value->text.starts_with('$')) {
      std::string name = value->text;
      std::erase_if(name, [](char letter) { return !is_script_name_letter(letter); });
      secret_variables_.insert(name);
    }
  }

  /// `System.setProperty("https.proxyHost", ...)` is made to set a property that nothing reads.
  bool drop_proxy(ScriptStatement statement) {
    const auto is_string = [](const ScriptToken& token) {
      return token.kind == ScriptToken::Kind::string;
    };
    const auto name = std::ranges::find_if(statement, is_string);
    if (name == statement.end() || name->text.find('.') == std::string::npos ||
        filter_.role_of({name->text}) != sandbox::SettingRole::proxy)
      return false;
    const auto value = std::find_if(std::next(name), statement.end(), is_string);
    if (value == statement.end()) return false;
    if (const auto kept = filter_.filter({name->text}, value->text)) {
      value->text = *kept;
    } else {
      name->text = "galley.unused";
      value->text.clear();
    }
    return true;
  }

  void filter_strings(ScriptStatement statement, bool is_secret) {
    const auto first = std::ranges::find(statement, ScriptToken::Kind::name, &ScriptToken::kind);
    // The rest of a `credentials` block says who the user is, and which header to send.
    const bool is_label =
        first != statement.end() && (first->text == "username" || first->text == "name");
    for (size_t at = 0; at < statement.size(); ++at) {
      ScriptToken& token = statement[at];
      if (token.kind != ScriptToken::Kind::string) continue;
      const bool holds_secret = is_secret && !is_property_name(statement, at) &&
                                !token.text.starts_with('$') &&
                                (!is_label || names_a_secret(statement));
      token.text = filter_.filter({holds_secret ? "password" : "text"}, token.text).value_or("");
      // Two slashes would start a comment.
      if (token.text.empty() && token.quotes == "/") token.quotes = "'";
    }
  }

  SettingsFilter& filter_;
  std::set<std::string> secret_variables_;
};

}  // namespace

std::string filter_gradle_script(const std::string& bytes, SettingsFilter& filter) {
  const std::string text = settings_text(bytes);
  std::vector<ScriptToken> tokens = ScriptLexer(text).tokens();
  ScriptFilter(filter).apply(statements_of(tokens));
  std::string kept;
  for (const ScriptToken& token : tokens) {
    kept += token.quotes + token.text + token.quotes;
  }
  return kept;
}

}  // namespace galley::workspace
