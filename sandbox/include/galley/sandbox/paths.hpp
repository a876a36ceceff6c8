#pragma once

#include <array>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

/// Pure functions on normalised paths: no `.`, `..`, doubled or trailing slash.
/// The empty path is the top of a tree.
namespace galley::sandbox {

std::string join(std::string_view folder, std::string_view name);
std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
std::vector<std::string_view> components(std::string_view path);

/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
bool is_within_any(std::string_view path, const std::vector<std::string>& folders);
/// Returns `path` without its leading `folder`, which it must be within.
std::string_view relative_to(std::string_view path, std::string_view folder);

/// Returns the part of a sorted map from paths that lies strictly below `folder`.
template <typename Map>
auto strictly_below(Map& paths, const std::string& folder) {
  // '0' is the character after '/'.
  return std::ranges::subrange(paths.lower_bound(folder + "/"), paths.lower_bound(folder + "0"));
}

/// Compares two names without regard to case, as some file systems do.
bool same_name(std::string_view left, std::string_view right);

/// Folders and files whose content makes an agent run programs or changes what it may do.
inline constexpr std::array<std::string_view, 10> agent_settings = {
    ".galley", ".hum",      ".claude",       ".codex",         ".cursor",
    ".gemini", ".opencode", "opencode.json", "opencode.jsonc", ".mcp.json"};
/// The parts of a git folder that make git run programs.
inline constexpr std::array<std::string_view, 3> git_controls = {"hooks", "config",
                                                                 "config.worktree"};

/// Returns a relative path up to its first protected component, if it has one.
std::optional<std::string_view> protected_prefix(std::string_view path);
/// Returns a relative path up to its first `.git`, if it has one.
std::optional<std::string_view> dot_git_prefix(std::string_view path);

}  // namespace galley::sandbox
