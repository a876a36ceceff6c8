#include "secrets/variables.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "secrets/names.hpp"
#include "secrets/shapes.hpp"

namespace galley::secrets {
namespace {

constexpr size_t shortest_unnamed_secret = 20;

bool has_only(std::string_view text, std::string_view bytes) {
  return text.find_first_not_of(bytes) == std::string_view::npos;
}

std::string_view up_to_any(std::string_view text, std::string_view ends) {
  return text.substr(0, text.find_first_of(ends));
}

/// A reference has a form such as `${TOKEN}`, `$TOKEN` or `$(pass show token)`.
bool is_reference(std::string_view value) {
  if (!value.starts_with('$')) return false;
  const std::string_view name = up_to_any(value.substr(1), "/");
  return value.starts_with("${") || value.starts_with("$(") ||
         (name.size() > 1 && has_only(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"));
}

/// The model should see that such a variable has yet to be filled in.
bool is_unfilled(std::string_view value) {
  const std::string lower = lower_case(value);
  return has_only(lower, "x*.") || (lower.starts_with('<') && lower.ends_with('>')) ||
         (is_made_of_words(lower) && (lower.starts_with("your_") || lower.starts_with("your-")));
}

/// Random letters may have few digits among them, but far more capitals than words have.
bool is_scrambled(std::string_view value) {
  const auto count = [&](int (*is_kind)(int)) {
    return static_cast<size_t>(
        std::ranges::count_if(value, [&](unsigned char byte) { return is_kind(byte) != 0; }));
  };
  return looks_random(value) || std::min(count(::isupper), count(::islower)) * 4 > value.size();
}

/// Base64 can start with a slash too.
bool is_file_path(std::string_view value) {
  if (value.starts_with("./") || value.starts_with("../") || value.starts_with("~/")) return true;
  std::error_code unknown;
  return value.starts_with('/') &&
         (std::filesystem::exists(value, unknown) ||
          (value.find('/', 1) != std::string_view::npos && !is_scrambled(value)));
}

bool is_ordinary(std::string_view value, NameKind kind) {
  constexpr auto settings = std::to_array<std::string_view>(
      {"true", "false", "yes", "no", "on", "off", "null", "none", "nil", "undefined", "auto",
       "enabled", "disabled", "required", "development", "production", "localhost"});
  if (std::ranges::count(settings, lower_case(value)) > 0) return true;
  const size_t longest_number = kind == NameKind::password ? 3 : 6;
  const std::string_view number = value.substr(0, value.find_last_not_of("smhd") + 1);
  if (value.size() <= longest_number && has_only(number, "0123456789")) return true;
  return is_reference(value) || is_unfilled(value) || is_file_path(value);
}

bool may_be_ordinary(std::string_view value, NameKind kind) {
  if (kind != NameKind::ambiguous) return false;
  if (is_made_of_words(value)) return value.size() < shortest_unnamed_secret;
  return value.size() < 12 && std::ranges::all_of(value, is_name_byte);
}

bool is_random_token(std::string_view value) {
  const auto is_token_byte = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '+' || byte == '/' || byte == '=' || byte == '_' ||
           byte == '-';
  };
  // A name such as `claude-3-5-sonnet-v2` has digits too, but no long run without a dash.
  const auto is_random_run = [](const std::string& run) {
    return run.size() >= 12 && is_scrambled(run);
  };
  return value.size() >= shortest_unnamed_secret && std::ranges::all_of(value, is_token_byte) &&
         std::ranges::any_of(split(value, '-'), is_random_run);
}

/// Returns what comes before the `@` of an address. People leave a `/` or `#` in it unencoded.
std::string_view login_of(std::string_view address) {
  const std::string_view authority = up_to_any(address, "/");
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos)
    return address.substr(0, at);
  const size_t colon = authority.find(':');
  if (colon == std::string_view::npos || authority.starts_with('[')) return "";
  const std::string_view port = up_to_any(authority.substr(colon + 1), "?,;");
  const bool is_port = !port.empty() && (has_only(port, "0123456789") || is_reference(port));
  const size_t at = address.find('@');
  return is_port || at == std::string_view::npos ? "" : address.substr(0, at);
}

void add_from_login(Secrets& found, const std::string& name, std::string_view login) {
  const std::string_view user = up_to_any(login, ":");
  if (is_random_token(user) || secret_in(user, "", {})) found.push_back({name, std::string(user)});
  if (user.size() == login.size()) return;
  const std::string_view password = login.substr(user.size() + 1);
  if (is_reference(password) || is_unfilled(password)) return;
  found.push_back({name, std::string(password), password == user && is_made_of_words(user)});
  if (std::string decoded = url_decoded(password); decoded != password)
    found.push_back({name, std::move(decoded)});
}

void add_from_urls(Secrets& found, const std::string& name, std::string_view text) {
  constexpr size_t longest_url = 4096;
  const bool is_webhook = lower_case(name).find("hook") != std::string::npos;
  for (size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://", at + 1)) {
    const std::string_view address = up_to_any(text.substr(at + 3, longest_url), " \t\r\n\"");
    add_from_login(found, name, login_of(address));
    const std::string_view path = up_to_any(address, "?");
    const std::string_view last = path.substr(path.rfind('/') + 1);
    if (is_webhook && is_random_token(last)) found.push_back({name, std::string(last)});
  }
  // Go's MySQL driver takes `user:password@tcp(host)/database`.
  const size_t at = text.find("@tcp(");
  if (at != std::string_view::npos && text.find("://") == std::string_view::npos)
    add_from_login(found, name, text.substr(0, at));
}

/// A header's value starts with a scheme, which is no secret.
std::string_view without_scheme(std::string_view value) {
  const auto [word, rest] = split_first_word(value);
  const std::string scheme = lower_case(word);
  const bool is_scheme = scheme == "bearer" || scheme == "basic" || scheme == "token";
  return is_scheme && !rest.empty() ? rest : value;
}

/// `text` follows the `=` or `:` of a setting that is one among others.
std::string_view leading_setting(std::string_view text, bool has_semicolons) {
  constexpr size_t longest_setting = 8192;
  text = trim(up_to_any(text.substr(0, longest_setting), "\n"));
  if (text.starts_with('"') || text.starts_with('\''))
    return without_scheme(up_to_any(text.substr(1), text.substr(0, 1)));
  return trim(up_to_any(without_scheme(text), has_semicolons ? ";" : " \t&\"'"));
}

void add_from_settings(Secrets& found, const std::string& name, std::string_view text) {
  const bool has_semicolons = text.find(';') != std::string_view::npos;
  for (size_t at = text.find_first_of("=:"); at != std::string_view::npos;
       at = text.find_first_of("=:", at + 1)) {
    const std::string_view rest = text.substr(at + 1);
    // Other colons are those of a URL or of a list of folders.
    if (text[at] == ':' && !rest.starts_with(' ') && !rest.starts_with('"')) continue;
    const std::string_view before = text.substr(0, at);
    const NameKind kind =
        kind_of_name(trailing_name(before.substr(0, before.find_last_not_of(" \t\"'") + 1)));
    if (kind < NameKind::ambiguous) continue;
    const std::string_view value = leading_setting(rest, has_semicolons);
    if (is_ordinary(value, kind)) continue;
    // The lines of a key are found in its escaped form too.
    if (!value.starts_with("-----BEGIN "))
      found.push_back({name, std::string(value), may_be_ordinary(value, kind)});
    found.push_back({name, unescaped(value), may_be_ordinary(value, kind)});
  }
}

bool is_wholly_secret(std::string_view value, NameKind kind, Source source) {
  const bool is_url = up_to_any(value, " \n{").find("://") != std::string_view::npos;
  if (is_url || is_ordinary(value, kind)) return false;
  if (kind >= NameKind::ambiguous) return true;
  const std::string_view first_line = up_to_any(value, "\n");
  if (first_line.starts_with("-----BEGIN ")) return secret_in(first_line, "", {}).has_value();
  if (std::ranges::all_of(value, is_name_byte) && secret_in(value, "", {})) return true;
  if (kind == NameKind::suspect) return looks_random(value) || is_random_token(value);
  return kind == NameKind::neutral && source == Source::env_file && is_random_token(value);
}

/// Returns the `default` of `${NAME:-default}`, and any other value as it is.
std::string_view default_of(std::string_view value) {
  const size_t dash = value.find(":-");
  if (!value.starts_with("${") || !value.ends_with('}') || dash == std::string_view::npos)
    return value;
  return value.substr(dash + 2, value.size() - dash - 3);
}

}  // namespace

std::string unescaped(std::string_view text) {
  constexpr std::string_view escaped = "nrt\"\\$`";
  constexpr std::string_view meant = "\n\r\t\"\\$`";
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t index =
        text[at] == '\\' && at + 1 < text.size() ? escaped.find(text[at + 1]) : std::string::npos;
    plain += index == std::string::npos ? text[at] : meant[index];
    if (index != std::string::npos) ++at;
  }
  return plain;
}

bool is_made_of_words(std::string_view value) {
  return std::ranges::all_of(value, [](unsigned char byte) {
    return std::isalpha(byte) != 0 || byte == '_' || byte == '-' || byte == '.' || byte == ' ';
  });
}

Secrets secrets_within(const std::string& name, std::string_view text) {
  Secrets found;
  add_from_urls(found, name, text);
  add_from_settings(found, name, text);
  return found;
}

Secrets secrets_in_variables(const Variables& variables, Source source) {
  Secrets found;
  Secrets parts;
  std::set<std::string_view> ordinary_values;
  for (const auto& [name, text] : variables) {
    const std::string_view value = default_of(trim(text));
    const NameKind kind = kind_of_name(name);
    if (is_wholly_secret(value, kind, source)) {
      found.push_back({name, std::string(without_scheme(value)), may_be_ordinary(value, kind)});
    } else if (is_made_of_words(value)) {
      ordinary_values.insert(value);
    }
    std::ranges::move(secrets_within(name, value), std::back_inserter(parts));
  }
  // These come last, so that a password's mask has the name of its own variable.
  std::ranges::move(parts, std::back_inserter(found));
  for (Secret& secret : found) {
    secret.is_ordinary_word = secret.is_ordinary_word || ordinary_values.contains(secret.value);
  }
  return found;
}

Secrets secrets_in_environment(const sandbox::Environment& environment) {
  Variables variables(environment.begin(), environment.end());
  // An exported shell function is code.
  std::erase_if(variables, [](const auto& each) { return each.first.starts_with("BASH_FUNC_"); });
  return secrets_in_variables(variables, Source::environment);
}

}  // namespace galley::secrets
