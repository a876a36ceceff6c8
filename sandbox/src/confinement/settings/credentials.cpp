#include "confinement/settings/credentials.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "ascii.hpp"
#include "galley/sandbox/tool_settings.hpp"

namespace galley::sandbox {
namespace {

constexpr std::string_view scheme_mark = "://";
constexpr std::string_view word_ends = " \t\r\n\"'<>";
/// A user name or a word of this length may be a token.
constexpr size_t token_length = 20;

constexpr std::array token_prefixes = {"ghp_",  "gho_",  "ghs_",  "ghu_", "github_pat_", "glpat-",
                                       "pypi-", "xoxb-", "xoxp-", "sk-",  "AKIA",        "AKCp",
                                       "AIza",  "eyJ",   "sqp_",  "squ_"};

bool is_alphanumeric(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

bool is_name_letter(char letter) {
  return is_alphanumeric(letter) || letter == '_' || letter == '-' || letter == '.';
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return decoded;
}

std::string host_at(std::string_view text) {
  return ascii_lower(text.substr(0, text.find_first_of("/?#,|; \t\r\n\"'<>")));
}

/// Returns the length of the `user:password@` that starts what follows a URL's scheme.
size_t user_info_length(std::string_view rest) {
  rest = rest.substr(0, std::min(rest.find_first_of(" \t\r\n"), rest.find(scheme_mark)));
  const std::string_view authority = rest.substr(0, rest.find('/'));
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) return at + 1;
  // People leave a slash in a password unescaped. What follows the colon is then no port.
  const size_t colon = authority.find(':');
  const bool has_password =
      colon != std::string_view::npos && !authority.starts_with('[') &&
      authority.find_first_not_of("0123456789", colon + 1) != std::string_view::npos;
  const size_t at = has_password ? rest.find('@') : std::string_view::npos;
  return at == std::string_view::npos ? 0 : at + 1;
}

class CredentialRemover {
 public:
  CredentialRemover(std::string_view text, const Environment& environment)
      : environment_(environment), result_{.text = std::string(text)} {}

  CleanedText remove_all() && {
    if (text_.find("PRIVATE KEY-----") != std::string::npos) take(0, text_.size());
    for (size_t at = text_.find(scheme_mark); at != std::string::npos;
         at = text_.find(scheme_mark, at + 1)) {
      remove_user_info(at);
      remove_channel_token(at + scheme_mark.size());
    }
    for (size_t at = 0; at < text_.size(); ++at) {
      if (at == 0 || !is_name_letter(text_[at - 1])) inspect_word(at);
    }
    return std::move(result_);
  }

 private:
  /// Records a secret, unless it only refers to a variable. Returns whether it has to go.
  bool note(const std::string& secret) {
    const std::string variable = referenced_variable(secret);
    if (variable.empty()) {
      result_.secrets.insert(result_.secrets.end(), {secret, percent_decoded(secret)});
      return true;
    }
    if (environment_.contains(variable)) return false;
    result_.variables.insert(variable);
    return true;
  }

  void take(size_t start, size_t end) {
    if (start < end && note(text_.substr(start, end - start))) text_.erase(start, end - start);
  }

  size_t end_of(size_t start, std::string_view ends) const {
    return std::min(text_.find_first_of(ends, start), text_.size());
  }

  void remove_user_info(size_t mark) {
    const size_t start = mark + scheme_mark.size();
    const size_t length = user_info_length(std::string_view(text_).substr(start));
    if (length == 0) return;
    const std::string info = text_.substr(start, length - 1);
    const size_t colon = info.find(':');
    const std::string user = info.substr(0, colon);
    const bool may_be_token = user.size() >= token_length || user.starts_with('$');
    const bool is_ssh = std::string_view(text_).substr(0, mark).ends_with("ssh");
    // A short token cannot be told from a user's name, which only SSH cannot do without.
    bool must_go = may_be_token ? !is_ssh && note(user) : !is_ssh && colon == std::string::npos;
    if (colon != std::string::npos) must_go = note(info.substr(colon + 1)) || must_go;
    if (!must_go) return;
    text_.erase(start, length);
    result_.hosts.insert(host_at(std::string_view(text_).substr(start)));
  }

  /// A conda channel has its token in the path, as `/t/TOKEN/`.
  void remove_channel_token(size_t start) {
    const size_t mark = end_of(start, "/ \t\r\n");
    if (text_.compare(mark, 3, "/t/") != 0) return;
    const size_t end = end_of(mark + 3, "/ \t\r\n\"'");
    if (!note(text_.substr(mark + 3, end - mark - 3))) return;
    text_.erase(mark, end - mark);
    result_.hosts.insert(host_at(std::string_view(text_).substr(start)));
  }

  void inspect_word(size_t start) {
    size_t end = start;
    while (end < text_.size() && is_name_letter(text_[end]))
      ++end;
    const std::string word = text_.substr(start, end - start);
    const auto starts_it = [&](const char* prefix) { return word.starts_with(prefix); };
    const bool has_digit = word.find_first_of("0123456789") != std::string::npos;
    if (word.size() >= token_length && has_digit && std::ranges::any_of(token_prefixes, starts_it))
      return take(start, end);
    if (word.empty() || end == text_.size()) return;
    if (text_[end] == '=' && is_secret_name(word)) return take_value(end + 1);
    if (text_[end] == ' ' && (word == "Bearer" || (word.starts_with("--") && is_secret_name(word))))
      return take_value(end + 1);
    if (text_.compare(end, 2, ": ") == 0 && word.front() <= 'Z' && is_secret_name(word))
      take_header_value(end + 2);
  }

  void take_value(size_t start) {
    if (start >= text_.size()) return;
    const bool is_quoted = text_[start] == '"' || text_[start] == '\'';
    const size_t end = is_quoted ? end_of(start + 1, std::string(1, text_[start]))
                                 : end_of(start, std::string(word_ends) + "&;");
    if (is_quoted) ++start;
    const std::string value = text_.substr(start, end - start);
    // In an alias or a filter, these are the shell's own words.
    const bool is_code = value.starts_with("$(") || value.starts_with('`') ||
                         value.starts_with("--") || (value.size() == 2 && value.front() == '$');
    if (!is_code && value != "true" && value != "false" && value != "changeit") take(start, end);
  }

  /// The value's last word is the secret, as in `Authorization: Basic ...`.
  void take_header_value(size_t start) {
    const size_t end = end_of(start, "\"'\r\n");
    const size_t space = text_.rfind(' ', end - 1);
    take(std::max(start, space + 1), end);
  }

  const Environment& environment_;
  CleanedText result_;
  std::string& text_ = result_.text;
};

}  // namespace

std::string referenced_variable(std::string_view text) {
  if (!text.starts_with('$')) return "";
  text.remove_prefix(1);
  const bool has_braces = text.starts_with('{') && text.ends_with('}');
  if (has_braces) {
    text = text.substr(1, text.size() - 2);
    if (text.starts_with("env.")) text.remove_prefix(4);
    text = text.substr(0, text.find_last_not_of(":-?") + 1);
  }
  // A password can start with a dollar sign too, so a bare name has to look like a variable's.
  const auto fits = [&](char letter) {
    return letter == '_' || (is_alphanumeric(letter) && (has_braces || letter <= 'Z'));
  };
  return std::ranges::all_of(text, fits) ? std::string(text) : "";
}

CleanedText remove_credentials(std::string_view text, const Environment& environment) {
  return CredentialRemover(text, environment).remove_all();
}

std::vector<std::string> hosts_of_urls(std::string_view text) {
  std::vector<std::string> hosts;
  for (size_t at = text.find(scheme_mark); at != std::string_view::npos;
       at = text.find(scheme_mark, at + 1)) {
    const std::string_view rest = text.substr(at + scheme_mark.size());
    std::string host = host_at(rest.substr(user_info_length(rest)));
    if (!host.empty()) hosts.push_back(std::move(host));
  }
  return hosts;
}

}  // namespace galley::sandbox
