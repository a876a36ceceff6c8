#include "mirror/real_files.hpp"

#include <algorithm>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

/// A copy of such a lock would outlast the user's git, and make the git of a command fail.
bool is_git_lock(std::string_view path) {
  if (!path.ends_with(".lock") || path.find("/.git/") == std::string_view::npos) return false;
  const std::string_view name = name_of(path);
  return name == "index.lock" || name == "HEAD.lock" || name == "packed-refs.lock" ||
         path.find("/.git/refs/") != std::string_view::npos;
}

}  // namespace

Stat RealFiles::shown(std::string_view path, const Stat& stat) const {
  if (stat.kind == Kind::unreadable || omitted_.contains(path) || is_git_lock(path)) return {};
  if (!is_hidden(path)) return stat;
  return {.kind = stat.kind == Kind::folder ? Kind::folder : Kind::file};
}

bool RealFiles::is_excluded(std::string_view folder) const {
  for (; !folder.empty(); folder = parent_of(folder)) {
    if (is_hidden(folder) || omitted_.contains(folder)) return true;
  }
  return false;
}

bool RealFiles::is_omitted(std::string_view path) const {
  return std::ranges::any_of(omitted_,
                             [&](const std::string& top) { return is_within(path, top); });
}

Stat RealFiles::stat(const std::string& path) const {
  return is_excluded(parent_of(path)) ? Stat{} : shown(path, tree_.stat(path));
}

std::vector<Child> RealFiles::children(const std::string& folder) const {
  if (is_excluded(folder)) return {};
  std::vector<Child> children = tree_.children(folder);
  for (auto& [name, stat] : children) {
    stat = shown(join(folder, name), stat);
  }
  std::erase_if(children, [](const Child& child) { return child.stat.kind == Kind::absent; });
  return children;
}

std::vector<std::string> RealFiles::names(const std::string& folder) const {
  std::vector<std::string> names = tree_.list(folder);
  std::erase_if(names, [&](const std::string& name) { return is_excluded(join(folder, name)); });
  return names;
}

}  // namespace galley::sandbox
