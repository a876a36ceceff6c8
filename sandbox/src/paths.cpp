#include "galley/sandbox/paths.hpp"

#include <algorithm>
#include <cctype>
#include <span>

namespace galley::sandbox {
namespace {

bool is_one_of(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view other) { return same_name(name, other); });
}

/// `path` up to the end of `component`, which is a view into it.
std::string_view through(std::string_view path, std::string_view component) {
  return {path.begin(), component.end()};
}

}  // namespace

std::string join(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.empty() && !name.empty() && !path.ends_with('/')) path += '/';
  return path.append(name);
}

std::string_view parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return "";
  return path.substr(0, std::max<size_t>(slash, 1));
}

std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::vector<std::string_view> components(std::string_view path) {
  std::vector<std::string_view> names;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    if (!name.empty()) names.push_back(name);
    path.remove_prefix(std::min(name.size() + 1, path.size()));
  }
  return names;
}

bool is_within(std::string_view path, std::string_view folder) {
  if (!path.starts_with(folder)) return false;
  if (folder.empty() || folder == "/") return true;
  return path.size() == folder.size() || path[folder.size()] == '/';
}

bool is_within_any(std::string_view path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const auto& folder) { return is_within(path, folder); });
}

std::string_view relative_to(std::string_view path, std::string_view folder) {
  path.remove_prefix(folder.size());
  if (path.starts_with('/')) path.remove_prefix(1);
  return path;
}

bool same_name(std::string_view left, std::string_view right) {
  const auto fold = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(left, right, {}, fold, fold);
}

std::optional<std::string_view> protected_prefix(std::string_view path) {
  bool after_dot_git = false;
  bool in_git_data = false;
  for (const std::string_view name : components(path)) {
    if (!in_git_data && is_one_of(name, agent_settings)) return through(path, name);
    if (after_dot_git && is_one_of(name, git_controls)) return through(path, name);
    after_dot_git = same_name(name, ".git");
    in_git_data = in_git_data || after_dot_git;
  }
  return std::nullopt;
}

std::optional<std::string_view> dot_git_prefix(std::string_view path) {
  for (const std::string_view name : components(path)) {
    if (same_name(name, ".git")) return through(path, name);
  }
  return std::nullopt;
}

}  // namespace galley::sandbox
