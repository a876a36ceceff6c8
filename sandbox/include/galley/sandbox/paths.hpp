#pragma once

#include <array>
#include <optional>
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
/// `path` without its leading `folder`, which it must be within.
std::string_view relative_to(std::string_view path, std::string_view folder);

/// Compares as a case-folding volume would.
bool same_name(std::string_view left, std::string_view right);

/// Folders whose content makes an agent run programs or changes what it may do.
inline constexpr std::array<std::string_view, 4> agent_folders = {".galley", ".hum", ".claude",
                                                                  ".codex"};
/// The parts of a git folder that make git run programs.
inline constexpr std::array<std::string_view, 3> git_controls = {"hooks", "config",
                                                                 "config.worktree"};

/// The leading part of a relative path that is protected, at whatever depth.
std::optional<std::string_view> protected_prefix(std::string_view path);
/// The leading part of a relative path that ends in its first `.git`.
std::optional<std::string_view> dot_git_prefix(std::string_view path);

}  // namespace galley::sandbox
