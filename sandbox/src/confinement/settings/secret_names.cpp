#include "galley/sandbox/secret_names.hpp"

#include <algorithm>
#include <cctype>

#include "ascii.hpp"
#include "confinement/settings/credentials.hpp"
#include "galley/sandbox/tool_settings.hpp"

namespace galley::sandbox {
namespace {

using NameWords = std::initializer_list<std::string_view>;

/// Splits at all but letters, and where `camelCase` starts a word. The words are in lower case.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  unsigned char previous = ' ';
  for (const unsigned char letter : name) {
    const bool is_hump = std::islower(previous) != 0 && std::isupper(letter) != 0;
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(previous) == 0 || is_hump) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    previous = letter;
  }
  return words;
}

bool is_one_of(std::string_view word, NameWords words) {
  return std::ranges::count(words, word) > 0;
}

bool ends_in_one_of(std::string_view word, NameWords endings) {
  return std::ranges::any_of(endings, [&](auto ending) { return word.ends_with(ending); });
}

/// A name that ends so says where a secret is or how it is used, and never holds it.
bool is_harmless_ending(std::string_view word) {
  return is_one_of(word,
                   {"file", "path", "dir", "type", "provider", "providers", "method", "alias"});
}

bool is_descriptive_ending(std::string_view word) {
  return is_harmless_ending(word) ||
         is_one_of(word, {"url",       "uri",      "endpoint", "host",     "domain",   "port",
                          "sock",      "name",     "id",       "arn",      "mode",     "header",
                          "prefix",    "field",    "ttl",      "lifetime", "timeout",  "expiration",
                          "algorithm", "expiry",   "expires",  "in",       "seconds",  "minutes",
                          "hours",     "days",     "length",   "size",     "limit",    "rounds",
                          "enabled",   "required", "issuer",   "scope",    "audience", "backend",
                          "region",    "bucket",   "version",  "sha",      "commit",   "revision",
                          "digest",    "image",    "policy",   "command"});
}

/// Judges a word as if the name ended in it. `previous` is the word before it.
NameKind kind_of_word(const std::string& word, const std::string& previous) {
  if (ends_in_one_of(word, {"password", "passwd", "passphrase"}) ||
      is_one_of(word, {"pass", "pw", "pin", "storepass", "keypass"}))
    return NameKind::password;
  // The shell's `PWD` is a folder.
  if (word == "pwd" && !previous.empty()) return NameKind::password;
  if (ends_in_one_of(word, {"secret", "token"}) ||
      ends_in_one_of(previous + word,
                     {"apikey", "secretkey", "accesskey", "privatekey", "accountkey", "masterkey",
                      "encryptionkey", "signingkey", "authkey", "licensekey"}))
    return NameKind::token;
  return NameKind::neutral;
}

/// These words name a secret at the end of a name, and elsewhere only its subject.
NameKind kind_of_last_word(const std::string& word) {
  if (is_one_of(word, {"auth", "authorization", "credential", "credentials", "creds", "pat", "salt",
                       "pepper", "cookie", "sig", "secrets", "jwt", "otp"}))
    return NameKind::token;
  return is_one_of(word, {"key", "keys"}) ? NameKind::ambiguous : NameKind::neutral;
}

bool has_one_of(std::string_view text, NameWords parts) {
  return std::ranges::any_of(parts,
                             [&](auto part) { return text.find(part) != std::string::npos; });
}

/// Whether a setting may hold a secret if its name has this word anywhere.
bool mentions_secret(const std::string& word) {
  // A part of the value of these is secret, which masking finds by its place in the URL.
  if (is_one_of(word, {"oauth", "dsn", "webhook"})) return true;
  if (ends_in_one_of(word, {"pass", "pwd"})) return word != "bypass";
  // A secret's word may lie within a longer one, as in `tokens` or `npmpasswordprod`.
  constexpr size_t shortest_telling_part = 5;
  for (size_t end = std::min(shortest_telling_part, word.size()); end <= word.size(); ++end) {
    if (kind_of_word(word.substr(0, end), "") != NameKind::neutral) return true;
  }
  return kind_of_last_word(word) != NameKind::neutral ||
         has_one_of(word, {"credential", "authorization"});
}

}  // namespace

NameKind kind_of_name(std::string_view name) {
  // A connection string spells it so.
  if (name == "Pwd" || name == "pwd") return NameKind::password;
  const std::vector<std::string> words = words_of_name(name);
  if (words.empty()) return NameKind::neutral;
  const bool is_suspect =
      has_one_of(ascii_lower(name), {"key", "pass", "secret", "token", "credential"});
  if (is_descriptive_ending(words.back()))
    return is_suspect ? NameKind::suspect : NameKind::descriptive;
  NameKind kind =
      std::max(is_suspect ? NameKind::suspect : NameKind::neutral, kind_of_last_word(words.back()));
  for (size_t index = 0; index < words.size(); ++index) {
    const NameKind most = index + 1 == words.size() ? NameKind::password : NameKind::ambiguous;
    kind = std::max(kind,
                    std::min(kind_of_word(words[index], index > 0 ? words[index - 1] : ""), most));
  }
  return kind;
}

/// This takes in each name whose value is masked, and more. A stand-in's file holds credentials,
/// and a setting that is left out costs less than a common word that is masked everywhere.
bool is_secret_name(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  if (words.empty() || is_harmless_ending(words.back())) return false;
  return kind_of_name(name) >= NameKind::ambiguous || std::ranges::any_of(words, mentions_secret);
}

}  // namespace galley::sandbox
