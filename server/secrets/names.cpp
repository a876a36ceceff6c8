#include "secrets/names.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace galley::secrets {
namespace {

using Words = std::initializer_list<std::string_view>;

/// Splits at all but letters, and where `camelCase` starts a word. The words are in lower case.
std::vector<std::string> words_of(std::string_view name) {
  std::string spaced;
  bool follows_lower_case = false;
  for (const char byte : name) {
    const auto code = static_cast<unsigned char>(byte);
    if (follows_lower_case && std::isupper(code) != 0) spaced += ' ';
    spaced += std::isalpha(code) != 0 ? byte : ' ';
    follows_lower_case = std::islower(code) != 0;
  }
  std::vector<std::string> words = split(lower_case(spaced), ' ');
  std::erase(words, "");
  return words;
}

bool is_one_of(std::string_view word, Words words) {
  return std::ranges::count(words, word) > 0;
}

bool ends_in_one_of(std::string_view word, Words endings) {
  return std::ranges::any_of(endings, [&](auto ending) { return word.ends_with(ending); });
}

bool is_descriptive(std::string_view word) {
  return is_one_of(
      word, {"url",      "uri",      "endpoint", "host",       "domain",  "port",      "path",
             "file",     "dir",      "sock",     "name",       "id",      "arn",       "type",
             "mode",     "method",   "header",   "prefix",     "field",   "algorithm", "ttl",
             "lifetime", "timeout",  "expiry",   "expiration", "expires", "in",        "seconds",
             "minutes",  "hours",    "days",     "length",     "size",    "limit",     "rounds",
             "enabled",  "required", "issuer",   "audience",   "scope",   "provider",  "backend",
             "region",   "bucket",   "version",  "sha",        "commit",  "revision",  "digest",
             "image",    "policy",   "command"});
}

/// Judges the word at `index`, which may depend on the one before it.
NameKind kind_of_word(const std::vector<std::string>& words, size_t index) {
  const std::string& word = words[index];
  const bool is_last = index + 1 == words.size();
  if (ends_in_one_of(word, {"password", "passwd", "passphrase"}) ||
      is_one_of(word, {"pass", "pw", "pin"}) || (word == "pwd" && index > 0))
    return NameKind::password;
  if (ends_in_one_of(word, {"secret", "token"})) return NameKind::token;
  if (ends_in_one_of((index > 0 ? words[index - 1] : "") + word,
                     {"apikey", "secretkey", "accesskey", "privatekey", "accountkey", "masterkey",
                      "encryptionkey", "signingkey"}))
    return NameKind::token;
  if (!is_last) return NameKind::neutral;
  if (is_one_of(word, {"auth", "authorization", "credential", "credentials", "pat", "salt",
                       "pepper", "cookie", "sig", "secrets"}))
    return NameKind::token;
  return is_one_of(word, {"key", "keys"}) ? NameKind::ambiguous : NameKind::neutral;
}

}  // namespace

NameKind kind_of_name(std::string_view name) {
  // A connection string's `Pwd` is a password, and the shell's `PWD` is a folder.
  if (name == "Pwd" || name == "pwd") return NameKind::password;
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return NameKind::neutral;
  const std::string lower = lower_case(name);
  const bool is_suspect =
      std::ranges::any_of(Words{"key", "pass", "secret", "token", "credential"},
                          [&](auto part) { return lower.find(part) != std::string::npos; });
  if (is_descriptive(words.back())) return is_suspect ? NameKind::suspect : NameKind::descriptive;
  NameKind kind = is_suspect ? NameKind::suspect : NameKind::neutral;
  for (size_t index = 0; index < words.size(); ++index) {
    const NameKind most = index + 1 == words.size() ? NameKind::password : NameKind::ambiguous;
    kind = std::max(kind, std::min(kind_of_word(words, index), most));
  }
  return kind;
}

bool is_name_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '-' ||
         byte == '.';
}

std::string_view trailing_name(std::string_view text) {
  constexpr size_t longest = 100;
  text = last_bytes(text, longest);
  size_t start = text.size();
  while (start > 0 && is_name_byte(text[start - 1])) {
    --start;
  }
  return text.substr(start);
}

}  // namespace galley::secrets
