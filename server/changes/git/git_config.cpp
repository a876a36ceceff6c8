#include "changes/git/git_config.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/text.hpp"
#include "changes/git/git_program.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

using sandbox::join;

namespace {

/// Reading settings is quick, unless an included file is a FIFO.
constexpr auto config_time_limit = std::chrono::seconds(5);

std::string users_git_folder() {
  const std::string config_home = environment_variable("XDG_CONFIG_HOME");
  return join(config_home.empty() ? join(environment_variable("HOME"), ".config") : config_home,
              "git");
}

std::vector<std::string> usual_config_files(const std::optional<sandbox::GitLayout>& repository) {
  // A git that was not installed in /usr has its system-wide file below its own prefix.
  const std::string program = git_command({}, "").arguments.front();
  const auto beside = [](std::string_view path) {
    return join(sandbox::parent_of(sandbox::parent_of(path)), "etc/gitconfig");
  };
  std::vector<std::string> files = {"/etc/gitconfig",
                                    beside(program),
                                    beside(sandbox::resolve_links(program)),
                                    environment_variable("GIT_CONFIG_SYSTEM"),
                                    environment_variable("GIT_CONFIG_GLOBAL"),
                                    join(users_git_folder(), "config"),
                                    join(environment_variable("HOME"), ".gitconfig")};
  if (repository) {
    files.push_back(join(repository->common_folder, "config"));
    files.push_back(join(repository->git_folder, "config.worktree"));
    files.push_back(join(repository->git_folder, "commondir"));
  }
  return files;
}

const sandbox::Environment& config_variables() {
  static const sandbox::Environment variables = [] {
    sandbox::Environment all = sandbox::current_environment();
    std::erase_if(all, [](const auto& one) { return !one.first.starts_with("GIT_CONFIG_"); });
    return all;
  }();
  return variables;
}

bool is_fifo_at(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_fifo(path, missing);
}

}  // namespace

GitConfig::GitConfig(std::optional<sandbox::GitLayout> repository)
    : repository_(std::move(repository)) {
  for (const std::string& file : usual_config_files(repository_)) {
    if (file.starts_with('/')) files_[file] = "";
  }
}

std::string GitConfig::global_rules() {
  const std::string file =
      core_setting("excludesfile", "path").value_or(join(users_git_folder(), "ignore"));
  if (file.starts_with('/')) return read_git_file(file);
  return repository_ && !file.empty() ? read_git_file(join(repository_->worktree, file)) : "";
}

std::string GitConfig::repository_rules() const {
  return repository_ ? read_git_file(join(repository_->common_folder, "info/exclude")) : "";
}

bool GitConfig::ignores_case() {
  return core_setting("ignorecase", "bool") == "true";
}

std::string GitConfig::hooks_folder() {
  const sandbox::GitLayout folders = repository_.value_or(sandbox::GitLayout());
  const std::string folder = core_setting("hookspath", "path").value_or("");
  if (folder.empty()) return join(folders.common_folder, "hooks");
  return folder.starts_with('/') ? folder : join(folders.worktree, folder);
}

std::optional<std::string> GitConfig::core_setting(const std::string& name,
                                                   const std::string& type) {
  if (!is_fresh_) read_files();
  if (const auto known = settings_.find(name); known != settings_.end()) return known->second;
  if (!knows_included_files_ && mentions("include")) add_included_files();
  if (!mentions(name)) return settings_[name] = std::nullopt;
  const auto value = run_config({"--type=" + type, "--get", "core." + name});
  if (value && value->empty()) return settings_[name] = std::nullopt;
  return settings_[name] = std::string(without_ending(value.value_or("")));
}

void GitConfig::read_files() {
  for (auto& [path, text] : files_) {
    std::string current = read_git_file(path);
    if (current == text) continue;
    text = std::move(current);
    settings_.clear();
    knows_included_files_ = has_failed_ = false;
  }
  is_fresh_ = true;
}

void GitConfig::add_included_files() {
  constexpr std::string_view prefix = "file:";
  const auto origins = run_config({"--list", "--name-only", "--show-origin", "-z"});
  for (const std::string& origin : split(origins.value_or(""), '\0')) {
    if (!origin.starts_with(prefix)) continue;
    const auto [file, is_new] = files_.try_emplace(origin.substr(prefix.size()));
    if (is_new) file->second = read_git_file(file->first);
  }
  knows_included_files_ = true;
}

bool GitConfig::mentions(std::string_view word) const {
  const auto has_word = [&](const auto& source) {
    return lower_case(source.second).find(word) != std::string::npos;
  };
  return std::ranges::any_of(files_, has_word) || std::ranges::any_of(config_variables(), has_word);
}

/// Returns git's output, which is empty if the setting is not set, or nothing if git fails.
std::optional<std::string> GitConfig::run_config(const std::vector<std::string>& options) {
  if (has_failed_ || std::ranges::any_of(std::views::keys(files_), is_fifo_at)) return std::nullopt;
  sandbox::Command command = git_command({"config"}, "/");
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  command.variables = config_variables();
  if (repository_) command.variables["GIT_DIR"] = repository_->git_folder;
  command.timeout = config_time_limit;
  auto result = run_git(command);
  has_failed_ = !result || result->status > 1;
  return result && !has_failed_ ? std::optional(std::move(result->output)) : std::nullopt;
}

GitConfig& GitConfigs::of(const std::optional<sandbox::GitLayout>& repository) {
  const sandbox::GitLayout folders = repository.value_or(sandbox::GitLayout());
  return by_folders_.try_emplace({folders.worktree, folders.git_folder}, repository).first->second;
}

void GitConfigs::refresh() {
  for (auto& [folders, config] : by_folders_) {
    config.refresh();
  }
}

}  // namespace galley::changes
