#include "tools/advice/closed_paths.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "policy/shell_script.hpp"

namespace galley::tools {
namespace {

using sandbox::join;
using Paths = std::vector<std::string>;

constexpr size_t most_paths_examined = 200;
constexpr size_t most_paths_named = 5;
constexpr size_t manifest_size_limit = size_t{256} * 1024;

/// These name a project's path dependencies, which a tool's error often does not.
constexpr std::array manifest_names = {"Cargo.toml",      "CMakeLists.txt",
                                       "go.mod",          "go.work",
                                       "package.json",    "pom.xml",
                                       "pyproject.toml",  "requirements.txt",
                                       "settings.gradle", "settings.gradle.kts",
                                       "tsconfig.json",   ".git/objects/info/alternates"};
/// A linked package or a virtualenv's interpreter is a link in one of these.
constexpr std::array folders_with_links = {"", "node_modules", ".venv/bin", "venv/bin", "vendor"};

/// Returns the absolute path that a word stands for, or "" if the word is no path out of `folder`.
std::string path_named_by(std::string_view word, const std::string& folder,
                          const std::string& home) {
  while (word.ends_with('.') && !word.ends_with("..")) {
    word.remove_suffix(1);
  }
  for (const std::string_view start : {"~/", "$HOME/", "${HOME}/"}) {
    if (word.starts_with(start)) return join(home, word.substr(start.size()));
  }
  if (word == "~" || word == "$HOME") return home;
  if (word.starts_with("../")) return join(folder, word);
  return word.starts_with('/') && word.size() > 1 ? std::string(word) : "";
}

void add_paths_in(std::string_view text, const std::string& folder, const std::string& home,
                  Paths& paths) {
  constexpr std::string_view separators = " \t\r\n\"'`=:,;<>()[]|&*?";
  while (!text.empty() && paths.size() < most_paths_examined) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    std::string path = path_named_by(text.substr(0, end), folder, home);
    const bool is_usable = !path.empty() && path.find('\0') == std::string::npos;
    if (is_usable && std::ranges::count(paths, path) == 0) paths.push_back(std::move(path));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void add_links_in(const sandbox::ReadOnlyTree& tree, const std::string& root,
                  const std::string& folder, Paths& paths) {
  for (const auto& [name, stat] : tree.children(folder)) {
    const std::string path = join(folder, name);
    if (folder == "node_modules" && name.starts_with('@')) add_links_in(tree, root, path, paths);
    if (stat.kind != sandbox::Kind::symlink) continue;
    const std::filesystem::path target =
        join(root, folder) / std::filesystem::path(tree.read_link(path));
    if (!sandbox::is_within(target.lexically_normal().native(), root)) paths.push_back(target);
  }
}

void add_paths_used_by(const std::string& folder, const ToolContext& context, Paths& paths) {
  const sandbox::DraftBackend& draft = context.workspace.backend();
  const auto place = sandbox::locate(draft.layers(), folder);
  if (!place || draft.view(place->layer).stat(place->path).kind != sandbox::Kind::folder) return;
  const sandbox::ReadOnlyTree tree(draft.view(place->layer).open_folder(place->path), folder);
  for (const char* name : manifest_names) {
    if (tree.stat(name).kind != sandbox::Kind::file) continue;
    add_paths_in(tree.open_file(name).read(manifest_size_limit), folder,
                 context.runtime.user().home, paths);
  }
  for (const char* inner : folders_with_links) {
    add_links_in(tree, folder, inner, paths);
  }
}

/// Returns the folders that a script's relative paths may start from.
Paths working_folders_of(std::string_view script, const Paths& roots) {
  Paths folders = roots;
  for (const policy::Words& words : policy::parse_shell(script).commands) {
    if (words.size() != 2 || words[0] != "cd" || folders.size() > most_paths_named) continue;
    const std::string folder =
        sandbox::resolve_links(std::filesystem::path(roots.front()) / words[1]);
    if (sandbox::is_within_any(folder, roots)) folders.push_back(folder);
  }
  return folders;
}

/// Keeps the paths that the user could open, with their links resolved.
Paths closed_among(Paths paths, const FinishedCommand& command, const ToolContext& context) {
  std::ranges::transform(paths, paths.begin(), sandbox::resolve_links);
  if (context.runtime.sandbox().machine() != nullptr) {
    // In a container or a VM, a system path means the image's file, for which the user's is no
    // substitute.
    std::erase_if(paths, [&](const std::string& path) {
      return !sandbox::is_within(path, context.runtime.user().home) &&
             sandbox::is_within_any(
                 path, {"/bin", "/etc", "/lib", "/lib64", "/sbin", "/sys", "/usr", "/var"});
    });
  }
  std::erase_if(paths, [&](const std::string& path) {
    const bool is_own = sandbox::is_within_any(path, {"/dev", "/proc", "/run"}) || path == "/tmp" ||
                        path == "/var/tmp" || path == "/";
    return is_own || sandbox::is_within_any(path, command.granted) ||
           sandbox::is_within_any(path, context.jail.hidden());
  });
  return context.runtime.sandbox().closed_among(std::move(paths));
}

bool can_be_opened(const std::string& path) {
  std::error_code unreadable;
  const auto status = std::filesystem::status(path, unreadable);
  return std::filesystem::is_directory(status) || std::filesystem::is_regular_file(status);
}

bool reports_a_missing_path(std::string_view output) {
  const std::string text = lower_case(output);
  constexpr std::array reports = {"no such file", "enoent", "permission denied", "not permitted"};
  return std::ranges::any_of(
      reports, [&](const char* report) { return text.find(report) != std::string::npos; });
}

std::string how_to_ask_for(const Paths& closed, const std::string& home) {
  Paths named;
  for (const std::string& path : closed) {
    if (named.size() < most_paths_named && can_be_opened(path) && !sandbox::is_within(home, path) &&
        !sandbox::is_within_any(path, named))
      named.push_back(path);
  }
  if (named.empty()) return "";
  return fmt::format(
      "Commands see the system, the user's tools and the workspace, but not {}. If you need that, "
      "call again with allow_read, naming the narrowest file or folder that serves.",
      visible_line(fmt::to_string(fmt::join(named, " or "))));
}

}  // namespace

std::string closed_path_advice(const FinishedCommand& command, const ToolContext& context) {
  const std::string& root = context.jail.roots().front();
  const std::string& home = context.runtime.user().home;
  Paths in_script;
  add_paths_in(command.script, root, home, in_script);
  // A pipe or a later command may have hidden the status.
  const bool may_have_failed = command.has_failed || reports_a_missing_path(command.output);
  if (in_script.empty() && !may_have_failed) return "";

  if (may_have_failed) {
    Paths paths;
    for (const std::string& folder : working_folders_of(command.script, context.jail.roots())) {
      add_paths_in(command.script, folder, home, paths);
      add_paths_in(command.output, folder, home, paths);
      add_paths_used_by(folder, context, paths);
    }
    std::string advice = how_to_ask_for(closed_among(std::move(paths), command, context), home);
    if (!advice.empty()) return advice;
  }
  // Nobody expects a cache to be shared, and the folders above a root are read-only.
  std::erase_if(in_script, [&](const std::string& path) {
    return !sandbox::is_within(path, home) || sandbox::is_within(path, join(home, ".cache")) ||
           path.starts_with(join(root, ".."));
  });
  if (closed_among(std::move(in_script), command, context).empty()) return "";
  return "The home folder of commands is a private one: it lacks the user's files, and nothing "
         "written there reaches them. For a real path, call again with allow_read or allow_write.";
}

}  // namespace galley::tools
