#include "lsp/installed.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "galley/sandbox/paths.hpp"
#include "process/program_package.hpp"

namespace galley::lsp {
namespace {

/// A file that configures the servers for one extension.
struct SettingsFile {
  const char* pattern;
  std::string_view extension;
};

constexpr auto settings_files = std::to_array<SettingsFile>({{".clangd", ".c"},
                                                             {"compile_commands.json", ".c"},
                                                             {"compile_flags.txt", ".c"},
                                                             {"go.mod", ".go"},
                                                             {"go.work", ".go"},
                                                             {"pyproject.toml", ".py"},
                                                             {"pyrightconfig.json", ".py"},
                                                             {"Cargo.toml", ".rs"},
                                                             {"[jt]sconfig*.json", ".ts"},
                                                             {"package.json", ".ts"}});

/// A file of the table above can extend a file of any name, and other servers have their own.
constexpr auto names_of_settings = std::to_array<const char*>(
    {".*",        "*file", "*config*", "*.cabal", "*.cfg", "*.cmake",      "*.conf",  "*.edn",
     "*.gradle*", "*.ini", "*.json*",  "*.lock",  "*.mod", "*.properties", "*.props", "*proj",
     "*.sbt",     "*.sum", "*.toml",   "*.txt",   "*.xml", "*.yaml",       "*.yml",   "*.zon"});

bool has_name(std::string_view path, const char* pattern) {
  return ::fnmatch(pattern, std::string(sandbox::name_of(path)).c_str(), 0) == 0;
}

std::optional<std::string> locate(const std::string& name, const std::string& root) {
  if (name.find('/') != std::string::npos) {
    const std::string path = (std::filesystem::path(root) / name).lexically_normal();
    return ::access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
  }
  sandbox::Environment environment = sandbox::current_environment();
  // An editor's PATH often lacks the folders in which the languages' own installers put these.
  environment["PATH"] +=
      fmt::format(":{0}/.local/bin:{0}/go/bin:{0}/.cargo/bin", environment["HOME"]);
  return sandbox::find_program(name, environment);
}

}  // namespace

bool Installed::handles(std::string_view path) const {
  return std::ranges::any_of(settings.extensions,
                             [&](const std::string& ending) { return path.ends_with(ending); });
}

bool Installed::takes_settings_from(std::string_view path) const {
  return std::ranges::any_of(settings_files, [&](const SettingsFile& file) {
    return handles(file.extension) && has_name(path, file.pattern);
  });
}

bool Installed::may_take_settings_from(std::string_view path) const {
  const auto matches = [&](const char* pattern) { return has_name(path, pattern); };
  return takes_settings_from(path) ||
         (!handles(path) && std::ranges::any_of(names_of_settings, matches));
}

bool Installed::restarts_for(std::string_view path) const {
  const bool are_settings_known = std::ranges::any_of(
      settings_files, [this](const SettingsFile& file) { return handles(file.extension); });
  return are_settings_known ? takes_settings_from(path) : may_take_settings_from(path);
}

policy::Request Installed::request() const {
  return {policy::Act::execute, fmt::to_string(fmt::join(settings.command, " "))};
}

policy::Verdict Installed::verdict_in(policy::Situation situation) const {
  // Only a sandbox can keep a server from writing.
  if (situation.protection != policy::Protection::sandbox ||
      situation.categories.filesystem == policy::Permission::blocked)
    return policy::Verdict::refuse;
  // A server that only reads needs no more leave than a search does, but rules still hold for it.
  if (!settings.runs_project_code) situation.mode = policy::Mode::draft;
  return policy::decide(request(), situation).verdict;
}

sandbox::Command Installed::command(const std::string& folder) const {
  sandbox::Command command{.arguments = settings.command,
                           .folder = folder,
                           .access = sandbox::Access::read_only,
                           .timeout = {}};
  command.arguments.front() = program;
  command.reach.readable = settings.readable;
  // A program in the project is readable as it is, and its links are the agent's to change.
  const auto needs_access = [&](const std::string& word) {
    std::error_code missing;
    return word.starts_with('/') && !sandbox::is_within(word, folder) &&
           std::filesystem::is_regular_file(word, missing);
  };
  for (const std::string& word : command.arguments) {
    if (needs_access(word)) process::add_with_package(command.reach.readable, word);
  }
  return command;
}

std::vector<Installed> find_installed(const config::LanguageServers& settings,
                                      const std::vector<std::string>& roots, bool has_image) {
  std::vector<Installed> found;
  if (!settings.is_enabled) return found;
  const auto presets = config::language_server_presets();
  for (const auto& [name, server] : settings.servers) {
    if (!server.is_enabled) continue;
    const std::string& word = server.command.front();
    std::optional<std::string> program = locate(word, roots.front());
    const bool is_users_own = !presets.contains(name) || presets.at(name).command != server.command;
    const bool is_in_project = word.find('/') != std::string::npos && !word.starts_with('/');
    if (!program && has_image && is_users_own && !is_in_project) program = word;
    if (!program) continue;
    found.push_back({server, *program});
    if (sandbox::is_within_any(*program, roots)) found.back().settings.runs_project_code = true;
  }
  std::ranges::stable_partition(
      found, [&](const Installed& server) { return !presets.contains(server.settings.name); });
  return found;
}

}  // namespace galley::lsp
