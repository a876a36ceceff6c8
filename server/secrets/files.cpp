#include "secrets/files.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "secrets/names.hpp"
#include "secrets/variables.hpp"

namespace galley::secrets {
namespace {

enum class Format : std::uint8_t { none, env, settings, netrc };

bool is_template(const std::string& name) {
  return std::ranges::any_of(split(name, '.'), [](std::string_view part) {
    return part.ends_with("example") || part.ends_with("sample") || part.ends_with("template") ||
           part == "dist" || part == "tpl";
  });
}

/// The lines of a source file such as `.env.d.ts` would pass for variables.
bool is_source_code(std::string_view name) {
  constexpr std::array endings = {".ts", ".js", ".mjs", ".cjs", ".py", ".rb", ".php", ".md"};
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

Format format_of(std::string_view path) {
  constexpr std::array settings = {"/.npmrc",
                                   "/.yarnrc.yml",
                                   "/.pypirc",
                                   "/.git-credentials",
                                   "/.aws/credentials",
                                   "/.cargo/credentials",
                                   "/.cargo/credentials.toml",
                                   ".git/config"};
  const std::string name = lower_case(sandbox::name_of(path));
  if (name.ends_with(".env") || name.starts_with(".env.") || name.starts_with(".env-") ||
      name.starts_with(".env_") || name.starts_with(".envrc") || name == ".flaskenv" ||
      name == ".dev.vars")
    return is_template(name) || is_source_code(name) ? Format::none : Format::env;
  if (name == ".netrc") return Format::netrc;
  const std::string whole = "/" + std::string(path);
  const bool is_settings =
      std::ranges::any_of(settings, [&](const char* ending) { return whole.ends_with(ending); }) ||
      (name == "config" && whole.find(".git/modules/") != std::string::npos);
  return is_settings ? Format::settings : Format::none;
}

std::string_view skipping(std::string_view text, std::string_view bytes) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

std::string_view up_to_line_end(std::string_view text) {
  return text.substr(0, text.find_first_of("\r\n"));
}

/// Joins the quoted and unquoted pieces that a line starts with, as in `'it'\''s'`.
std::string shell_word(std::string_view line) {
  std::string word;
  char quote = 0;
  for (size_t at = 0; at < line.size() && (quote != 0 || line[at] != ' '); ++at) {
    if (line[at] == '\\' && quote != '\'' && at + 1 < line.size()) {
      word += line[++at];
    } else if (quote == 0 && (line[at] == '"' || line[at] == '\'')) {
      quote = line[at];
    } else if (line[at] == quote) {
      quote = 0;
    } else {
      word += line[at];
    }
  }
  return word;
}

/// `text` starts with the opening quote.
size_t closing_quote(std::string_view text) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text.front()) return at;
    if (text[at] == '\\' && text.front() == '"') ++at;
  }
  return std::string_view::npos;
}

struct WrittenValue {
  std::string_view text;
  /// How many bytes it takes in the file, with its quotes.
  size_t size = 0;
};

/// `text` runs to the end of the file, since a value may have several lines.
WrittenValue leading_value(std::string_view text, bool is_shell) {
  const std::string_view line = up_to_line_end(text);
  if (line.starts_with('"') || line.starts_with('\'') || line.starts_with('`')) {
    const size_t end = closing_quote(text);
    if (end == std::string_view::npos) return {line.substr(1), line.size()};
    const bool goes_on = end + 1 < text.size() && text.find_first_of(" \t\r\n;,#", end) != end + 1;
    // Either a shell joins several pieces, or the quote was never closed.
    if (goes_on) return {line.substr(end < line.size() ? 0 : 1), line.size()};
    return {text.substr(1, end - 1), end + 1};
  }
  if (line.starts_with("-----BEGIN ")) {
    const std::string_view key = text.substr(0, text.find("-----END "));
    return {key, key.size()};
  }
  const size_t end = is_shell && !line.starts_with("$(")
                         ? line.find_first_of(" \t;")
                         : std::min(line.find(" #"), line.find("\t#"));
  return {line.substr(0, end), std::min(end, line.size())};
}

/// Adds the variables that the first line of `text` sets. One that is commented out counts too.
void add_variables(Variables& variables, std::string_view text) {
  text = skipping(text, " \t#");
  const bool is_shell = text.starts_with("export ") || text.starts_with("export\t");
  do {
    if (text.starts_with("export ") || text.starts_with("export\t"))
      text = skipping(text.substr(6), " \t");
    const std::string name(text.begin(), std::ranges::find_if_not(text, is_name_byte));
    text = skipping(text.substr(name.size()), " \t");
    if (name.empty() || (!text.starts_with('=') && !text.starts_with(": "))) return;
    text = skipping(text.substr(1), " \t");
    if (text.starts_with("# ")) return;
    const auto [value, size] = leading_value(text, is_shell);
    const std::string plain = unescaped(value);
    // The lines of a key are found in its escaped form too.
    const bool is_key = value.starts_with("-----BEGIN ");
    if (!is_key) variables.emplace_back(name, value);
    if (is_key || (plain != value && text.starts_with('"'))) variables.emplace_back(name, plain);
    if (value.data() == text.data() && value.find_first_of("'\"\\") != std::string_view::npos)
      variables.emplace_back(name, shell_word(up_to_line_end(value)));
    if (value.find('\n') != std::string_view::npos) return;
    text = skipping(text.substr(size), " \t;");
  } while (is_shell);
}

/// Every line is read, even inside quotes, so that one unclosed quote cannot hide the rest.
Secrets secrets_in_env_file(std::string_view text) {
  Variables variables;
  Secrets in_comments;
  for (size_t start = 0; start < text.size();) {
    const std::string_view line = up_to_line_end(text.substr(start));
    const size_t known = variables.size();
    const bool is_comment = trim(line).starts_with('#');
    // A comment such as "# Token: see the wiki" sets nothing.
    if (!is_comment || line.find('=') != std::string_view::npos)
      add_variables(variables, is_comment ? line : text.substr(start));
    if (variables.size() == known && line.find("://") != std::string_view::npos)
      std::ranges::move(secrets_within("password", line), std::back_inserter(in_comments));
    start += line.size() + 1;
  }
  Secrets found = secrets_in_variables(variables, Source::env_file);
  std::ranges::move(in_comments, std::back_inserter(found));
  return found;
}

Secrets secrets_in_netrc(const std::string& text) {
  Secrets found;
  std::istringstream words(text);
  for (std::string word, value; words >> word;) {
    if (word == "password" && words >> value)
      found.push_back({"netrc", std::string(leading_value(value, false).text)});
  }
  return found;
}

Secrets secrets_in_settings(std::string_view path, std::string_view text) {
  const std::string_view file = skipping(sandbox::name_of(path), ".");
  const std::string name(file == "config" ? "git-config" : file);
  Secrets found;
  for (const std::string_view line : split_lines(text)) {
    std::ranges::move(secrets_within(name, trim(line)), std::back_inserter(found));
  }
  return found;
}

}  // namespace

bool is_folder_of_packages(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"node_modules", "site-packages", "__pycache__"});
  return std::ranges::count(names, name) > 0;
}

bool holds_secrets(std::string_view path) {
  // A search asks this of every file, and the first test rules out nearly all without a copy.
  const std::string_view name = sandbox::name_of(path);
  if (!name.starts_with('.') && !name.starts_with('c') && !name.ends_with('v') &&
      !name.ends_with('V'))
    return false;
  return format_of(path) != Format::none;
}

Secrets secrets_in_file(std::string_view path, std::string_view text) {
  const Format format = format_of(path);
  if (format == Format::none) return {};
  const std::string decoded(
      without_bom(decode_text(std::string(text.substr(0, secret_file_limit)))));
  if (is_binary(decoded)) return {};
  if (format == Format::env) return secrets_in_env_file(decoded);
  return format == Format::netrc ? secrets_in_netrc(decoded) : secrets_in_settings(path, decoded);
}

Secrets secrets_in_diff(std::string_view text) {
  if (text.find("\n+++ ") == std::string_view::npos) return {};
  std::vector<std::pair<std::string_view, std::string>> files;
  bool is_wanted = false;
  for (const std::string_view line : split_lines(text)) {
    if (line.starts_with("--- ") || line.starts_with("+++ ")) {
      const std::string_view path = trim(line.substr(4));
      if (path == "/dev/null") continue;
      is_wanted = holds_secrets(path);
      if (is_wanted) files.emplace_back(path, "");
    } else if (line.starts_with("diff ")) {
      is_wanted = false;
    } else if (is_wanted && line.find_first_of("+- ") == 0) {
      files.back().second += line.substr(1);
    } else if (is_wanted && line.starts_with("@@ ")) {
      // Git ends a hunk's heading with an earlier line of the file.
      files.back().second += line.substr(line.rfind("@@") + 2);
    }
  }
  Secrets found;
  for (const auto& [path, lines] : files) {
    std::ranges::move(secrets_in_file(path, lines), std::back_inserter(found));
  }
  return found;
}

}  // namespace galley::secrets
