#include "secrets/shapes.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cctype>

#include "base/text.hpp"

// No regular expressions: the standard library's overflow the stack on a minified line.
namespace galley::secrets {
namespace {

constexpr size_t npos = std::string_view::npos;

/// A token that its issuer has made recognisable.
struct TokenFormat {
  std::string_view prefix;
  /// The least that follows the prefix.
  size_t length;
  /// What may follow besides letters and digits.
  std::string_view symbols;
  std::string_view kind;
};

constexpr std::array<TokenFormat, 23> token_formats = {{
    {"ghp_", 30, "", "a GitHub token"},
    {"gho_", 30, "", "a GitHub token"},
    {"ghu_", 30, "", "a GitHub token"},
    {"ghs_", 30, "", "a GitHub token"},
    {"ghr_", 30, "", "a GitHub token"},
    {"github_pat_", 40, "_", "a GitHub token"},
    {"glpat-", 20, "_-", "a GitLab token"},
    {"AKIA", 16, "", "an AWS access key"},
    {"ASIA", 16, "", "an AWS access key"},
    {"AIza", 35, "_-", "a Google API key"},
    {"GOCSPX-", 24, "_-", "a Google client secret"},
    {"sk-", 32, "_-", "a model provider's API key"},
    {"hf_", 30, "", "a Hugging Face token"},
    {"sk_live_", 20, "", "a Stripe key"},
    {"rk_live_", 20, "", "a Stripe key"},
    {"xoxb-", 20, "-", "a Slack token"},
    {"xoxp-", 20, "-", "a Slack token"},
    {"xapp-", 20, "-", "a Slack token"},
    {"hooks.slack.com/services/", 40, "/", "a Slack webhook"},
    {"npm_", 36, "", "an npm token"},
    {"pypi-AgE", 50, "_-", "a PyPI token"},
    {"dop_v1_", 60, "", "a DigitalOcean token"},
    {"AGE-SECRET-KEY-", 50, "", "a private key"},
}};

bool is_letter(char byte) {
  return std::isalpha(static_cast<unsigned char>(byte)) != 0;
}

bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

bool is_capital(char byte) {
  return byte >= 'A' && byte <= 'Z';
}

bool is_word_byte(char byte, std::string_view symbols) {
  return is_letter(byte) || is_digit(byte) || symbols.find(byte) != npos;
}

/// The letters, digits and `symbols` that the text starts with. No secret is longer than the bound,
/// which keeps a scan linear.
std::string_view leading_word(std::string_view text, std::string_view symbols) {
  const size_t bound = std::min<size_t>(text.size(), 1024);
  size_t length = 0;
  while (length < bound && is_word_byte(text[length], symbols))
    ++length;
  return text.substr(0, length);
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != npos; });
}

bool ends_with_any(std::string_view text, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](auto ending) { return text.ends_with(ending); });
}

bool is_placeholder(std::string_view value) {
  return has_any(lower_case(value), {"example", "xxxxx", "your_", "your-", "changeme",
                                     "placeholder", "dummy", "redacted", "password"});
}

bool is_varied(std::string_view value) {
  std::bitset<256> seen;
  for (const char byte : value)
    seen.set(static_cast<unsigned char>(byte));
  return seen.count() >= 8 && !is_placeholder(value);
}

bool fits(const TokenFormat& format, std::string_view rest) {
  if (rest.size() < format.length || !is_varied(rest)) return false;
  // These prefixes are short enough to start a word, or a line of base64.
  if (format.prefix == "sk-") return looks_random(rest);
  if (format.prefix != "AKIA" && format.prefix != "ASIA") return true;
  return rest.size() == format.length &&
         std::ranges::all_of(rest, [](char byte) { return is_capital(byte) || is_digit(byte); });
}

bool has_token(std::string_view line, const TokenFormat& format) {
  for (size_t at = line.find(format.prefix); at != npos; at = line.find(format.prefix, at + 1)) {
    const bool follows_escape = at > 1 && line[at - 2] == '\\';
    if (at > 0 && is_word_byte(line[at - 1], "") && !follows_escape) continue;
    if (fits(format, leading_word(line.substr(at + format.prefix.size()), format.symbols)))
      return true;
  }
  return false;
}

/// Code that only names the header goes on with a quote.
bool has_private_key(std::string_view line) {
  for (const std::string_view header : {"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"}) {
    const size_t at = line.find(header);
    if (at == npos || line.rfind("-----BEGIN ", at) == npos) continue;
    const std::string_view rest = trim(line.substr(at + header.size()));
    if (rest.empty() || rest.starts_with('\\') || leading_word(rest, "+/").size() >= 32)
      return true;
  }
  return false;
}

bool has_web_token(std::string_view line) {
  for (size_t at = line.find(".eyJ"); at != npos; at = line.find(".eyJ", at + 1)) {
    const std::string_view claims = leading_word(line.substr(at + 1), "_-");
    const std::string_view rest = line.substr(at + 1 + claims.size());
    if (rest.starts_with('.') && leading_word(rest.substr(1), "_-").size() >= 32) return true;
  }
  return false;
}

bool has_password_in_url(std::string_view line) {
  for (size_t at = line.find("://"); at != npos; at = line.find("://", at + 1)) {
    const std::string_view login = leading_word(line.substr(at + 3), "_-.:%+=!*~");
    const std::string_view rest = line.substr(at + 3 + login.size());
    const size_t colon = login.find(':');
    if (colon == npos || !rest.starts_with('@')) continue;
    const std::string_view password = login.substr(colon + 1);
    const bool is_local = rest.starts_with("@localhost") || rest.starts_with("@127.0.0.1");
    if (!is_local && is_varied(password) && std::ranges::any_of(password, is_digit)) return true;
  }
  return false;
}

bool ends_in_secret_name(std::string_view text) {
  std::string name = lower_case(last_bytes(text, 40));
  std::erase_if(name, [](char byte) { return !is_letter(byte); });
  return ends_with_any(name, {"secret", "password", "passwd", "token", "apikey", "secretkey",
                              "accesskey", "privatekey", "accountkey", "secretkeybase"});
}

bool starts_with_secret_value(std::string_view text) {
  text = trim(text);
  const bool is_quoted = text.starts_with('"') || text.starts_with('\'');
  const std::string_view value =
      is_quoted ? leading_word(text.substr(1), "+/=_-!@#$%^&*~") : leading_word(text, "+/=_-");
  const std::string_view rest = text.substr(value.size() + (is_quoted ? 1 : 0));
  const bool is_whole =
      is_quoted ? rest.starts_with(text.front()) : rest.empty() || rest.starts_with(' ');
  const bool is_hash = value.starts_with('$') || value.starts_with("sha256-") ||
                       value.starts_with("sha384-") || value.starts_with("sha512-");
  return is_whole && !is_hash && value.size() >= 16 && looks_random(value);
}

/// A random value alone is no secret, or every hash would be one. Its name has to say so.
bool has_assigned_secret(std::string_view line) {
  for (size_t at = line.find_first_of(":="); at != npos; at = line.find_first_of(":=", at + 1)) {
    if (starts_with_secret_value(line.substr(at + 1)) && ends_in_secret_name(line.substr(0, at)))
      return true;
  }
  return false;
}

/// In a lock file a hash follows a package's name, which may well end in "token".
bool is_lock_file(std::string_view path) {
  return ends_with_any(path, {".lock", "-lock.json", "-lock.yaml", ".lock.json", ".sum"});
}

}  // namespace

bool looks_random(std::string_view value) {
  size_t switches = 0;
  for (size_t at = 1; at < value.size(); ++at) {
    const char first = value[at - 1];
    const char second = value[at];
    if ((is_letter(first) && is_digit(second)) || (is_digit(first) && is_letter(second)))
      ++switches;
  }
  return switches >= 3 && is_varied(value);
}

bool holds_key(std::string_view text, std::string_view key) {
  return key.size() >= 12 && text.find(key) != npos;
}

std::optional<std::string_view> secret_in(std::string_view line, std::string_view path,
                                          const std::vector<std::string>& keys) {
  if (line.size() < 8) return std::nullopt;
  for (const std::string& key : keys) {
    // A key of several lines would never be found in one.
    const auto is_held = [&](std::string_view part) { return holds_key(line, trim(part)); };
    if (std::ranges::any_of(split_lines(key), is_held))
      return "a key or MCP credential from your settings";
  }
  for (const TokenFormat& format : token_formats) {
    if (has_token(line, format)) return format.kind;
  }
  if (has_private_key(line)) return "a private key";
  if (has_web_token(line)) return "a signed web token";
  if (has_password_in_url(line)) return "a password in a URL";
  if (!is_lock_file(path) && has_assigned_secret(line)) return "a password or key";
  return std::nullopt;
}

}  // namespace galley::secrets
