#include <algorithm>
#include <iomanip>
#include <sstream>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "workspace/tool_settings/formats.hpp"

namespace galley::workspace {
namespace {

constexpr size_t settings_depth_limit = 64;

bool is_blank_or_comment(std::string_view line, std::string_view comment_marks) {
  line = trim(line);
  return line.empty() || comment_marks.find(line.front()) != std::string_view::npos;
}

bool is_in_quotes(std::string_view text) {
  return text.size() >= 2 && (text.front() == '"' || text.front() == '\'') &&
         text.back() == text.front();
}

std::string_view unquoted(std::string_view text) {
  return is_in_quotes(text) ? text.substr(1, text.size() - 2) : text;
}

/// In npm's dialect, a comment may follow a value, unless its mark is escaped.
std::string_view without_npm_comment(std::string_view value) {
  if (is_in_quotes(value)) return value;
  for (size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '\\') {
      ++at;
    } else if (value[at] == ';' || value[at] == '#') {
      return trim(value.substr(0, at));
    }
  }
  return value;
}

/// Filters a value, and keeps its quotes.
std::optional<std::string> filter_quoted(SettingsFilter& filter, const SettingKey& key,
                                         std::string_view value) {
  auto kept = filter.filter(key, unquoted(value));
  if (!kept || !is_in_quotes(value)) return kept;
  return value.front() + *kept + value.back();
}

/// Tells a flag such as `save-exact` from a stray line, which may be a pasted token.
bool is_flag_name(std::string_view line) {
  return line.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos &&
         !sandbox::is_secret_name(line);
}

struct IniEntry {
  std::string name;
  /// A section's header has no lines.
  std::vector<std::string> lines;
  size_t indent = 0;
};

std::vector<IniEntry> parse_python_ini(const std::string& text) {
  std::vector<IniEntry> entries;
  size_t number = 0;
  for (const std::string_view whole : split_lines(text)) {
    ++number;
    if (is_blank_or_comment(whole, "#;")) continue;
    const std::string_view line = trim(whole);
    const size_t indent = whole.find_first_not_of(" \t");
    const size_t separator = line.find_first_of("=:");
    if (!entries.empty() && !entries.back().lines.empty() && indent > entries.back().indent) {
      entries.back().lines.emplace_back(line);
    } else if (line.starts_with('[') && line.find(']') != std::string_view::npos) {
      entries.push_back({.name = std::string(line.substr(1, line.find(']') - 1))});
    } else if (entries.empty() || separator == std::string_view::npos) {
      throw Error("line {} is no setting within a section", number);
    } else {
      entries.push_back({std::string(trim(line.substr(0, separator))),
                         {std::string(trim(line.substr(separator + 1)))},
                         indent});
    }
  }
  return entries;
}

/// Returns the length of a Yarn 1 word, which may be in double quotes, or npos if it has no end.
size_t yarn_word_length(std::string_view text) {
  if (!text.starts_with('"')) return std::min(text.find_first_of(" \t"), text.size());
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return std::string_view::npos;
}

/// Joins each line that ends in an odd number of backslashes with the next.
std::vector<std::string> property_lines(const std::string& text) {
  std::vector<std::string> lines;
  bool continues = false;
  for (const std::string& whole : split(text, '\n')) {
    if (!continues && is_blank_or_comment(whole, "#!")) continue;
    if (!continues) lines.emplace_back();
    const std::string line = whole.substr(std::min(whole.find_first_not_of(" \t\f"), whole.size()));
    continues = (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
    lines.back() += continues ? line.substr(0, line.size() - 1) : line;
  }
  return lines;
}

/// Undoes the escapes of punctuation, such as `https\://`, which mean the same without.
std::string without_needless_escapes(std::string_view value) {
  std::string plain;
  for (size_t at = 0; at < value.size(); ++at) {
    const bool is_escape = value[at] == '\\' && at + 1 < value.size();
    if (is_escape && std::string_view(":=#!/").find(value[at + 1]) == std::string_view::npos)
      plain += '\\';
    plain += value[is_escape ? ++at : at];
  }
  return plain;
}

std::pair<std::string, std::string> split_property(const std::string& line) {
  size_t end = 0;
  while (end < line.size() && std::string_view("=: \t").find(line[end]) == std::string_view::npos)
    end += line[end] == '\\' ? 2 : 1;
  size_t start = line.find_first_not_of(" \t", end);
  if (start < line.size() && (line[start] == '=' || line[start] == ':'))
    start = line.find_first_not_of(" \t", start + 1);
  return {line.substr(0, end), without_needless_escapes(line.substr(std::min(start, line.size())))};
}

}  // namespace

std::string settings_text(const std::string& bytes) {
  std::string text = with_plain_endings(without_bom(decode_text(bytes)));
  if (text.find('\0') != std::string::npos) throw Error("it is not text");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

SettingKey key_below(SettingKey key, std::string name) {
  if (key.size() >= settings_depth_limit) throw Error("it is nested too deeply");
  key.push_back(std::move(name));
  return key;
}

std::string filter_npmrc(const std::string& bytes, SettingsFilter& filter) {
  std::string kept;
  for (const std::string& whole : split(settings_text(bytes), '\n')) {
    if (is_blank_or_comment(whole, "#;")) continue;
    const std::string_view line = trim(whole);
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) {
      const std::string_view word = without_npm_comment(line);
      if (is_flag_name(word) || (word.starts_with('[') && word.ends_with(']')))
        kept += filter.without_credentials(word) + '\n';
      continue;
    }
    const std::string name = filter.without_credentials(trim(line.substr(0, equals)));
    const std::string_view written = trim(line.substr(equals + 1));
    const std::string_view value = without_npm_comment(written);
    // A comment's mark within a URL's password would otherwise leave the password's start behind.
    const bool cuts_a_password = written.substr(value.size()).find('@') != std::string_view::npos &&
                                 written.find_first_of(" \t") == std::string_view::npos;
    const SettingKey key = {std::string(unquoted(name))};
    if (const auto result = filter_quoted(filter, key, cuts_a_password ? written : value))
      kept += fmt::format("{}={}\n", name, *result);
  }
  return kept;
}

std::string filter_python_ini(const std::string& bytes, SettingsFilter& filter) {
  std::string kept;
  std::string section;
  for (const IniEntry& entry : parse_python_ini(settings_text(bytes))) {
    if (entry.lines.empty()) {
      section = filter.without_credentials(entry.name);
      kept += fmt::format("[{}]\n", section);
      continue;
    }
    std::string values;
    for (const std::string& line : entry.lines) {
      const auto value = line.empty() ? std::nullopt : filter.filter({section, entry.name}, line);
      if (value) values += fmt::format("{}{}\n", values.empty() ? " " : "    ", *value);
    }
    if (entry.lines == std::vector<std::string>{""}) values = "\n";
    if (!values.empty()) kept += fmt::format("{} ={}", entry.name, values);
  }
  return kept;
}

std::string filter_yarnrc(const std::string& bytes, SettingsFilter& filter) {
  std::string kept;
  size_t number = 0;
  for (const std::string& whole : split(settings_text(bytes), '\n')) {
    ++number;
    if (is_blank_or_comment(whole, "#")) continue;
    const std::string_view line = trim(whole);
    const size_t name_length = yarn_word_length(line);
    std::string_view rest = trim(line.substr(std::min(name_length, line.size())));
    if (rest.starts_with(':')) rest = trim(rest.substr(1));
    const size_t value_length = yarn_word_length(rest);
    if (name_length == std::string_view::npos || value_length == std::string_view::npos)
      throw Error("a quotation in line {} has no end", number);
    std::string_view written = line.substr(0, name_length);
    if (written.ends_with(':')) written.remove_suffix(1);
    const std::string name = filter.without_credentials(written);
    if (rest.empty()) continue;
    const SettingKey key = {std::string(unquoted(name))};
    if (const auto value = filter_quoted(filter, key, rest.substr(0, value_length)))
      kept += fmt::format("{} {}\n", name, *value);
  }
  return kept;
}

std::string filter_properties(const std::string& bytes, SettingsFilter& filter) {
  std::string kept;
  for (const std::string& line : property_lines(settings_text(bytes))) {
    const auto [name, value] = split_property(line);
    if (name == line && !is_flag_name(name)) continue;
    const auto result = filter.filter({name}, value);
    // An empty system property, unlike none, would hide the JVM's own.
    const bool is_emptied =
        filter.role_of({name}) == sandbox::SettingRole::secret && !name.starts_with("systemProp.");
    if (result || is_emptied) kept += fmt::format("{}={}\n", name, result.value_or(""));
  }
  return kept;
}

std::string filter_netrc(const std::string& bytes, SettingsFilter& filter) {
  std::istringstream words(settings_text(bytes));
  std::string host;
  for (std::string word; words >> word;) {
    std::string value;
    if (word.starts_with('#')) std::getline(words, value);
    if (word == "default") host.clear();
    if (word == "machine") words >> host;
    if (word == "login") words >> std::quoted(value);
    if ((word == "password" || word == "account") && words >> std::quoted(value))
      filter.add_secret(value, host);
  }
  return "";
}

std::string filter_url_list(const std::string& bytes, SettingsFilter& filter) {
  for (const std::string& line : split(settings_text(bytes), '\n')) {
    filter.without_credentials(line);
  }
  return "";
}

}  // namespace galley::workspace
