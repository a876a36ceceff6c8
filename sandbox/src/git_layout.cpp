#include "galley/sandbox/git_layout.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr size_t pointer_limit = size_t{1} << 20;

/// The text of a small regular file, or nothing.
std::string read_small(const std::string& folder, std::string_view name) {
  try {
    return ReadOnlyTree(folder).open_file(name).read(pointer_limit);
  } catch (const std::runtime_error&) {
    return "";
  }
}

std::string_view trim(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return "";
  return text.substr(start, text.find_last_not_of(" \t\r\n") - start + 1);
}

std::string follow_pointer(const std::string& folder, std::string_view pointer) {
  return resolve_links(fs::path(folder) / trim(pointer));
}

bool has_head(const std::string& git_folder) {
  return !read_small(git_folder, "HEAD").empty();
}

/// Returns the last value of a key in a repository's config, as git itself writes it.
std::string config_value(const std::string& git_folder, std::string_view key) {
  std::string value;
  std::istringstream lines(read_small(git_folder, "config"));
  for (std::string line; std::getline(lines, line);) {
    const size_t equals = line.find('=');
    if (equals != std::string::npos && same_name(trim(line.substr(0, equals)), key))
      value = trim(line.substr(equals + 1));
  }
  if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"'))
    return value.substr(1, value.size() - 2);
  return value;
}

bool has_same_owner(const std::string& left, const std::string& right) {
  struct stat first{};
  struct stat second{};
  return ::lstat(left.c_str(), &first) == 0 && ::lstat(right.c_str(), &second) == 0 &&
         first.st_uid == second.st_uid;
}

/// `git init --separate-git-dir` leaves no pointer back to the worktree. So the folder has to be a
/// whole repository that is meant to have a worktree, and that no other one has a claim to.
bool is_separate_git_folder(const std::string& git_folder, const std::string& worktree) {
  std::error_code missing;
  if (!fs::is_directory(join(git_folder, "objects"), missing) ||
      !fs::is_directory(join(git_folder, "refs"), missing) ||
      fs::exists(join(git_folder, "commondir"), missing) || is_within(worktree, git_folder) ||
      !has_same_owner(git_folder, join(worktree, ".git")))
    return false;
  // The draft covers such a folder anyway, and must treat it as git's data.
  if (is_within(git_folder, worktree) && !dot_git_prefix(relative_to(git_folder, worktree)))
    return true;
  const std::string named = config_value(git_folder, "worktree");
  if (!named.empty()) return follow_pointer(git_folder, named) == worktree;
  return config_value(git_folder, "bare") == "false" && !dot_git_prefix(git_folder);
}

/// A `.git` file can name any folder, so believe it only where git itself would have put one.
std::optional<GitLayout> follow_git_file(const std::string& worktree) {
  constexpr std::string_view prefix = "gitdir:";
  const std::string pointer = read_small(worktree, ".git");
  if (!pointer.starts_with(prefix)) return std::nullopt;
  const std::string git_folder = follow_pointer(worktree, pointer.substr(prefix.size()));
  if (!has_head(git_folder)) return std::nullopt;

  if (follow_pointer(git_folder, read_small(git_folder, "gitdir")) == join(worktree, ".git")) {
    const std::string common = follow_pointer(git_folder, read_small(git_folder, "commondir"));
    if (join(common, "worktrees") != parent_of(git_folder)) return std::nullopt;
    return GitLayout{worktree, git_folder, common};
  }
  const auto superproject = repository_around(std::string(parent_of(worktree)));
  const bool is_submodule =
      superproject && is_within(git_folder, join(superproject->git_folder, "modules"));
  if (!is_submodule && !is_separate_git_folder(git_folder, worktree)) return std::nullopt;
  return GitLayout{worktree, git_folder, git_folder};
}

}  // namespace

std::optional<GitLayout> repository_at(const std::string& folder) {
  const std::string dot_git = join(folder, ".git");
  std::error_code unreadable;
  const fs::file_status status = fs::symlink_status(dot_git, unreadable);
  if (fs::is_regular_file(status) && folder != "/") return follow_git_file(folder);
  if (fs::is_directory(status) && has_head(dot_git)) return GitLayout{folder, dot_git, dot_git};
  return std::nullopt;
}

std::optional<GitLayout> repository_around(const std::string& folder) {
  if (auto repository = repository_at(folder)) return repository;
  if (folder == "/") return std::nullopt;
  return repository_around(std::string(parent_of(folder)));
}

std::vector<GitLayout> submodules_of(const GitLayout& repository) {
  std::vector<GitLayout> found;
  std::istringstream lines(read_small(repository.worktree, ".gitmodules"));
  for (std::string line; std::getline(lines, line);) {
    const size_t equals = line.find('=');
    if (equals == std::string::npos || trim(line.substr(0, equals)) != "path") continue;
    const std::string worktree = follow_pointer(repository.worktree, line.substr(equals + 1));
    if (worktree == repository.worktree || !is_within(worktree, repository.worktree)) continue;
    if (const auto submodule = repository_at(worktree)) {
      found.push_back(*submodule);
      std::ranges::move(submodules_of(*submodule), std::back_inserter(found));
    }
  }
  return found;
}

}  // namespace galley::sandbox
