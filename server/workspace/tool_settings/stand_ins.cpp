#include "workspace/tool_settings/stand_ins.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "workspace/tool_settings/tools.hpp"

namespace galley::workspace {
namespace {

using sandbox::SettingsContext;

constexpr auto certificate_variables = std::to_array<std::string_view>(
    {"ssl_cert_file", "ssl_cert_dir", "curl_ca_bundle", "requests_ca_bundle", "node_extra_ca_certs",
     "npm_config_cafile", "pip_cert", "git_ssl_cainfo", "git_ssl_capath", "cargo_http_cainfo",
     "conda_ssl_verify", "bundle_ssl_ca_cert", "deno_cert"});

/// Returns what the first part of a place's path stands for.
std::vector<std::string> starts_of_place(const std::string& first, const SettingsContext& context,
                                         const std::string& system_root) {
  if (first.empty()) return {system_root};
  if (first == "~") return {context.home};
  if (first == "$XDG_CONFIG_HOME") return {context.config_folder()};
  if (first == "$XDG_CONFIG_DIRS") {
    const auto listed = context.environment.find("XDG_CONFIG_DIRS");
    const bool is_set = listed != context.environment.end() && !listed->second.empty();
    return split(is_set ? listed->second : system_root + "/etc/xdg", ':');
  }
  if (first.starts_with('$')) {
    const std::string path = context.path_in(first.substr(1));
    return path.empty() ? std::vector<std::string>() : std::vector{path};
  }
  const auto program = sandbox::find_program(first.substr(1), context.environment);
  if (!program) return {};
  return {std::string(sandbox::parent_of(sandbox::parent_of(sandbox::resolve_links(*program))))};
}

std::vector<std::string> gradle_scripts_in(const std::string& folder) {
  std::vector<std::string> scripts;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    const std::string path = entry.path();
    if (path.ends_with(".gradle") || path.ends_with(".gradle.kts")) scripts.push_back(path);
  }
  std::ranges::sort(scripts);
  return scripts;
}

std::vector<std::string> paths_of_place(std::string_view place, const SettingsContext& context,
                                        const std::string& system_root) {
  const std::string first(place.substr(0, place.find('/')));
  std::vector<std::string> paths;
  for (const std::string& start : starts_of_place(first, context, system_root)) {
    const std::string path = start + std::string(place.substr(first.size()));
    if (!path.starts_with('/')) continue;
    if (path.ends_with("/*")) {
      std::ranges::move(gradle_scripts_in(std::string(sandbox::parent_of(path))),
                        std::back_inserter(paths));
    } else {
      // A system's files are often reached by several links.
      paths.push_back(sandbox::is_within(path, context.home) ? path : sandbox::resolve_links(path));
    }
  }
  // A file in a root is the project's own, and commands find it in the draft.
  std::erase_if(paths,
                [&](const auto& path) { return sandbox::is_within_any(path, context.roots); });
  return paths;
}

/// Returns the files of certificates that the user's variables name.
std::vector<std::string> paths_in_variables(const SettingsContext& context) {
  constexpr std::array<sandbox::SettingRule, 1> all_are_paths = {
      {{"*", sandbox::SettingRole::needed_path}}};
  SettingsFilter filter(context, "/", "", all_are_paths);
  for (const auto& [name, value] : context.environment) {
    if (std::ranges::count(certificate_variables, lower_case(name)) > 0)
      filter.filter({name}, value);
    constexpr std::string_view option = "-Djavax.net.ssl.trustStore=";
    const size_t start = value.find(option);
    if (start == std::string::npos) continue;
    std::istringstream rest(value.substr(start + option.size()));
    if (std::string path; rest >> std::quoted(path)) filter.filter({name}, path);
  }
  return filter.findings({}).readable;
}

/// Commands can read the system's files and those of an installed tool without a stand-in.
bool is_installed(const SettingsPlace& place) {
  constexpr std::array starts = {
      "/", "@", "$CONDA_PREFIX", "$MAVEN_HOME", "$VIRTUAL_ENV", "$XDG_CONFIG_DIRS"};
  return std::ranges::any_of(
      starts, [&](const char* start) { return std::string_view(place.path).starts_with(start); });
}

/// Yarn reads these in every folder above the project, and fails on one that it may not read.
/// Showing a harmless one spares commands the cost of `OpensAboveMirror`, which Seatbelt lacks.
bool is_sought_upwards(const SettingsPlace& place) {
  const std::string_view path = place.path;
  return path == "~/.npmrc" || path == "~/.yarnrc" || path == "~/.yarnrc.yml";
}

bool may_have_secret_comment(const std::string& bytes, SettingsFilter filter) {
  const std::string text = settings_text(bytes);
  return std::ranges::any_of(split_lines(text), [&](std::string_view line) {
    const std::string_view comment = line.substr(std::min(line.find_first_of("#;"), line.size()));
    const std::string_view name = comment.substr(0, comment.find('='));
    return sandbox::is_secret_name(name) || filter.without_credentials(comment) != comment;
  });
}

class ToolReader {
 public:
  ToolReader(const KnownTool& tool, const SettingsContext& context)
      : tool_(tool), context_(context) {}

  sandbox::ToolSettings read_all(const std::string& system_root) && {
    std::set<std::string> seen;
    for (const SettingsPlace& place : tool_.places) {
      for (const std::string& path : paths_of_place(place.path, context_, system_root)) {
        if (seen.insert(path).second) read(path, place);
      }
    }
    for (const SettingsFilter& filter : filters_) {
      settings_.add(filter.findings(filters_));
    }
    std::erase_if(settings_.credential_files, [&](const sandbox::CredentialFile& file) {
      return std::ranges::count(settings_.stand_ins, file.path, &sandbox::StandIn::path) == 0;
    });
    return std::move(settings_);
  }

 private:
  void read(const std::string& path, const SettingsPlace& place) {
    sandbox::StandIn stand_in{path, place.empty_text, variable_for(path, place)};
    SettingsFilter filter(context_, path, tool_.name, tool_.rules);
    try {
      const auto bytes = sandbox::read_settings_file(path);
      if (!bytes) return;
      if (!trim(*bytes).empty()) stand_in.text = place.format(*bytes, filter);
      filters_.push_back(filter);
      has_users_file_ = has_users_file_ || !is_installed(place);
      if (is_installed(place) && !filter.needs_stand_in()) return;
      if (context_.is_below_real_home && is_sought_upwards(place) && !filter.needs_stand_in() &&
          !may_have_secret_comment(*bytes, filter))
        settings_.readable.push_back(path);
    } catch (const std::runtime_error& failure) {
      // With no stand-in at all, the real file would show wherever its folder does.
      settings_.problems.push_back(sandbox::unusable_settings_problem(path, failure.what()));
    }
    settings_.stand_ins.push_back(std::move(stand_in));
  }

  /// A variable by which the user names another file must go on naming that one.
  std::string variable_for(const std::string& path, const SettingsPlace& place) const {
    // With this one set, pip would skip the user's own files.
    if (place.variable == std::string_view("PIP_CONFIG_FILE") && is_installed(place) &&
        has_users_file_)
      return "";
    const std::string named = context_.path_in(place.variable);
    const bool names_another =
        !named.empty() && sandbox::resolve_links(named) != sandbox::resolve_links(path);
    return names_another ? "" : place.variable;
  }

  const KnownTool& tool_;
  const SettingsContext& context_;
  std::vector<SettingsFilter> filters_;
  bool has_users_file_ = false;
  sandbox::ToolSettings settings_;
};

}  // namespace

sandbox::ToolSettings read_tool_settings(const SettingsContext& context,
                                         const std::string& system_root) {
  sandbox::ToolSettings settings{.readable = paths_in_variables(context)};
  for (const KnownTool& tool : known_tools()) {
    settings.add(ToolReader(tool, context).read_all(system_root));
  }
  return settings;
}

}  // namespace galley::workspace
