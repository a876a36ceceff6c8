#include "confinement/git_includes.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {
namespace {

constexpr const char* relocated_config_name = ".galley-gitconfig";

struct GitSetting {
  std::string scope;
  /// The folder of the file that has the setting.
  std::string folder;
  std::string section;
  std::optional<std::string> subsection;
  std::string name;
  std::optional<std::string> value;
};

std::string_view take_field(std::string_view& listing) {
  const std::string_view field = listing.substr(0, listing.find('\0'));
  listing.remove_prefix(std::min(field.size() + 1, listing.size()));
  return field;
}

GitSetting take_setting(std::string_view& listing) {
  GitSetting setting{.scope = std::string(take_field(listing))};
  const std::string_view origin = take_field(listing);
  setting.folder = parent_of(origin.substr(origin.find(':') + 1));
  const std::string_view entry = take_field(listing);
  const std::string_view key = entry.substr(0, entry.find('\n'));
  if (key.size() < entry.size()) setting.value = entry.substr(key.size() + 1);
  const size_t first_dot = key.find('.');
  const size_t last_dot = key.rfind('.');
  setting.section = key.substr(0, first_dot);
  if (first_dot != last_dot)
    setting.subsection = key.substr(first_dot + 1, last_dot - first_dot - 1);
  setting.name = key.substr(last_dot + 1);
  return setting;
}

std::string escaped_for_git(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char character : text) {
    if (special.find(character) != std::string_view::npos) escaped += '\\';
    escaped += character == '\n' ? 'n' : character;
  }
  return escaped;
}

std::string config_text_of(const GitSetting& setting) {
  const auto in_quotes = [](const std::string& text) {
    return fmt::format("\"{}\"", escaped_for_git(text, "\"\\\n"));
  };
  return fmt::format("[{}{}]\n\t{}{}\n", setting.section,
                     setting.subsection ? " " + in_quotes(*setting.subsection) : "", setting.name,
                     setting.value ? " = " + in_quotes(*setting.value) : "");
}

/// Follows "Conditional includes" in git-config(1). Returns nothing for any other setting.
std::optional<std::string> relocated_condition(const GitSetting& setting, const std::string& prefix,
                                               const std::string& home) {
  const std::string condition = setting.subsection.value_or("");
  if (setting.section != "includeif" ||
      !(condition.starts_with("gitdir:") || condition.starts_with("gitdir/i:")))
    return std::nullopt;
  const size_t start = condition.find(':') + 1;
  std::string pattern = condition.substr(start);
  std::string folder = prefix;
  if (pattern.starts_with("~/") || pattern.starts_with("./")) {
    folder += pattern.starts_with('~') ? home : resolve_links(setting.folder);
    pattern.erase(0, 1);
  } else if (!pattern.starts_with('/')) {
    pattern.insert(0, "/**/");
  }
  return condition.substr(0, start) + escaped_for_git(folder, "*?[\\") + pattern;
}

std::string variable_in(const Environment& environment, const char* name) {
  const auto found = environment.find(name);
  return found != environment.end() ? found->second : "";
}

std::string text_of_global_files(const Environment& environment) {
  const std::string home = variable_in(environment, "HOME");
  const std::string xdg = variable_in(environment, "XDG_CONFIG_HOME");
  std::string text;
  for (const std::string& path :
       {variable_in(environment, "GIT_CONFIG_GLOBAL"), join(home, ".gitconfig"),
        join(xdg.empty() ? join(home, ".config") : xdg, "git/config")}) {
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(path, unreadable)) continue;
    try {
      text += ReadOnlyTree("/").open_file(relative_to(resolve_links(path), "/")).read();
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): git reports it.
    }
  }
  return text;
}

bool mentions_an_include(std::string_view text) {
  constexpr std::string_view word = "[include";
  for (size_t at = text.find('['); at != std::string_view::npos; at = text.find('[', at + 1)) {
    if (same_name(text.substr(at, word.size()), word)) return true;
  }
  return false;
}

}  // namespace

std::string relocated_git_config(std::string_view listing, const std::string& prefix,
                                 const std::string& home) {
  std::string text;
  bool is_needed = false;
  while (!listing.empty()) {
    GitSetting setting = take_setting(listing);
    const auto condition = relocated_condition(setting, prefix, home);
    // The listing has the settings of each unconditional include in that include's place.
    if (setting.section == "include") continue;
    if (setting.scope != "global" && !(setting.scope == "system" && condition)) continue;
    if (condition) setting.subsection = condition;
    is_needed = is_needed || condition.has_value();
    if (setting.section == "includeif" && setting.value && !setting.value->starts_with('/') &&
        !setting.value->starts_with('~'))
      setting.value = join(setting.folder, *setting.value);
    text += config_text_of(setting);
  }
  return is_needed ? text : "";
}

std::string GitIncludes::global_config(const Environment& environment, const Runner& run) {
  const std::lock_guard lock(mutex_);
  std::string source = text_of_global_files(environment);
  if (!mentions_an_include(source)) return "";
  if (source == source_) return file_;
  const auto listing =
      run({.arguments = {"/bin/sh", "-c",
                         "git config --list -z --show-scope --show-origin 2>/dev/null"},
           .folder = "/",
           .timeout = std::chrono::seconds(10)});
  if (!listing) return "";
  const std::string text =
      relocated_git_config(*listing, prefix_, resolve_links(variable_in(environment, "HOME")));
  if (!text.empty())
    Tree(prefix_).write_file(relocated_config_name, [&](const Fd& file) { file.write(text); });
  source_ = std::move(source);
  return file_ = text.empty() ? "" : join(prefix_, relocated_config_name);
}

}  // namespace galley::sandbox
