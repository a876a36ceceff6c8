#include "mirror/translation/generated_files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {
namespace {

constexpr std::array build_folder_markers = {"CMakeCache.txt", "build.ninja", "config.status",
                                             ".rustc_info.json"};

/// In these patterns, a star matches slashes too.
constexpr std::array path_storing_files = {
    // Python
    "*/pyvenv.cfg", "*.pth", "*.egg-link", "*/__editable__*", "*/_editable_*", "*/direct_url.json",
    "*/__pycache__/*",
    // CMake, Ninja, Make and Autotools
    "*/CMakeCache.txt", "*/CMakeFiles/*", "*/compile_commands.json", "*/.ninja_*", "*.d", "*.la",
    "*/.deps/*", "*/config.status",
    // npm, pnpm and Yarn
    "*/node_modules/.bin/*", "*/node_modules/.modules.yaml"};
/// These are generated if a marker lies beside them, as after a build in the source folder.
constexpr std::array build_scripts = {"*/Makefile", "*.cmake", "*.ninja"};
/// The rest of git's data is history, which must keep its bytes.
constexpr std::array git_pointer_files = {"*/config",    "*/config.worktree", "*/gitdir",
                                          "*/commondir", "*/info/alternates", "*/hooks/*"};

bool matches_any(std::span<const char* const> patterns, const std::string& path) {
  return std::ranges::any_of(
      patterns, [&](const char* pattern) { return ::fnmatch(pattern, path.c_str(), 0) == 0; });
}

/// Runs git on the user's own repository, and returns its output if it succeeds.
std::optional<std::string> ask_git(const std::string& worktree,
                                   const std::vector<std::string>& arguments) {
  Environment environment = current_environment();
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    environment.erase(name);
  }
  const auto git = find_program("git", environment);
  if (!git) return std::nullopt;
  Command command{.arguments = {"/bin/sh", "-c", R"(exec "$@" 2>/dev/null)", "sh", *git, "-c",
                                "core.fsmonitor="},
                  .folder = "/" + worktree,
                  .timeout = std::chrono::seconds(10)};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  std::string output;
  const auto collect = [&](std::string_view chunk) { output += chunk; };
  if (run_outside(command, environment, collect, {}).status != 0) return std::nullopt;
  return output;
}

/// Git does not count a tracked file as ignored, nor a folder that holds one.
bool git_ignores(const std::string& path, const std::string& worktree) {
  return ask_git(worktree, {"check-ignore", "-q", join(".", relative_to(path, worktree))})
      .has_value();
}

}  // namespace

bool GeneratedFiles::has(std::string_view folder, std::string_view name) const {
  return real_.stat(join(folder, name)).kind != Kind::absent;
}

GeneratedFiles::Folder& GeneratedFiles::folder_at(const std::string& path) {
  if (const auto known = folders_.find(path); known != folders_.end()) return known->second;
  Folder folder = path.empty() ? Folder() : folder_at(std::string(parent_of(path)));
  folder.is_ignored.reset();
  if (has(path, ".git")) {
    folder = {.worktree = path};
  } else if (has(path, "HEAD") && has(path, "objects") && has(path, "refs")) {
    folder.is_git_data = true;
  } else if (is_within_any("/" + std::string(parent_of(path)), relocation_.folders())) {
    const auto is_here = [&](const char* marker) { return has(path, marker); };
    folder.is_in_build_folder =
        folder.is_in_build_folder || std::ranges::any_of(build_folder_markers, is_here);
  }
  return folders_[path] = folder;
}

bool GeneratedFiles::stores_paths(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const std::string parent(parent_of(path));
  const Folder& folder = folder_at(parent);
  if (folder.is_git_data) return matches_any(git_pointer_files, path);
  if (folder.is_in_build_folder || matches_any(path_storing_files, path)) return true;
  if (name_of(parent) == "bin")
    return has(parent_of(parent), "pyvenv.cfg") || has(parent_of(parent), "conda-meta");
  const auto is_beside = [&](const char* marker) { return has(parent, marker); };
  return matches_any(build_scripts, path) &&
         (std::ranges::any_of(build_folder_markers, is_beside) || is_beside("CMakeFiles"));
}

bool GeneratedFiles::is_generated(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const std::string parent(parent_of(path));
  const Folder& folder = folder_at(parent);
  if (folder.is_git_data) return stores_paths(path);
  if (!folder.worktree || is_ignored_folder(parent, *folder.worktree)) return true;
  return !is_tracked(path, *folder.worktree) &&
         (stores_paths(path) || git_ignores(path, *folder.worktree));
}

bool GeneratedFiles::is_ignored_folder(const std::string& path, const std::string& worktree) {
  if (path == worktree) return false;
  std::optional<bool>& is_ignored = folder_at(path).is_ignored;
  if (!is_ignored) {
    is_ignored =
        is_ignored_folder(std::string(parent_of(path)), worktree) || git_ignores(path, worktree);
  }
  return *is_ignored;
}

bool GeneratedFiles::is_tracked(const std::string& path, const std::string& worktree) {
  const auto [known, is_new] = tracked_.try_emplace(worktree);
  auto& paths = known->second;
  if (const auto listing = is_new ? ask_git(worktree, {"ls-files", "-z"}) : std::nullopt) {
    paths.emplace();
    std::istringstream names(*listing);
    for (std::string name; std::getline(names, name, '\0');) {
      paths->insert(name);
    }
  }
  // A repository that git cannot read shows no false change either.
  return paths && paths->contains(relative_to(path, worktree));
}

}  // namespace galley::sandbox
