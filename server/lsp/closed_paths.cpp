#include "lsp/closed_paths.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/roots.hpp"
#include "galley/sandbox/tool_folders.hpp"

namespace galley::lsp {
namespace {

/// A folder outside the draft is searched before each check, unless it holds more names than this.
constexpr size_t quick_search_limit = 5000;
constexpr std::chrono::minutes long_search_lifetime(5);

/// Returns the pattern that a path's own name has to match if the rule closes it and not its
/// folder.
std::string name_pattern_of(const policy::Rule& rule) {
  std::vector<std::string_view> parts = sandbox::components(rule.pattern);
  std::erase_if(parts, [](std::string_view part) { return part == "**" || part == "."; });
  return parts.empty() ? "*" : std::string(parts.back());
}

/// Returns the folder or file that holds all matches of a rule that starts with `/` or `~/`.
std::string fixed_start_of(std::string pattern, const std::string& home) {
  if (pattern.starts_with('~')) pattern.replace(0, 1, home);
  std::string start = "/";
  for (const std::string_view name : sandbox::components(pattern)) {
    if (name.find_first_of("*?[\\") != std::string_view::npos) break;
    if (name != ".") start = sandbox::join(start, name);
  }
  return start;
}

/// One search. It does not follow links, since the rules judge the path that a link leads to.
class ClosedPathWalk {
 public:
  ClosedPathWalk(const policy::Situation& situation, const std::stop_token& stop)
      : situation_(situation), stop_(stop) {
    std::ranges::transform(situation.rules, std::back_inserter(names_), name_pattern_of);
    std::ranges::copy(sandbox::UserFolders::from_environment().secrets(),
                      std::inserter(skipped_, skipped_.end()));
  }

  /// Landlock opens a folder that holds a hidden path name by name, so later names stay closed.
  void add_draft(ClosedPaths& found, const sandbox::ReadOnlyTree& view, const std::string& folder,
                 const std::string& real, bool grants_by_name) const {
    const size_t earlier = found.paths.size();
    for (const auto& [name, stat] : view.children(folder)) {
      if (stat.kind == sandbox::Kind::symlink) continue;
      const std::string path = sandbox::join(real, name);
      if ((folder.empty() || may_close(name)) && is_closed(path)) {
        found.paths.push_back(path);
        found.stamp += stamp_of(stat);
      } else if (stat.kind == sandbox::Kind::folder) {
        add_draft(found, view, sandbox::join(folder, name), path, grants_by_name);
      }
    }
    if (grants_by_name && found.paths.size() > earlier) found.stamp += stamp_of(view.stat(folder));
  }

  /// Returns how many names it has looked at.
  size_t add_outside(std::vector<std::string>& paths, const std::string& top) const {
    std::error_code unreadable;
    if (skipped_.contains(top) || sandbox::is_within_any(top, situation_.anchors.roots)) return 0;
    if (holds_root(top) || !is_closed(top)) return add_below(paths, top);
    if (std::filesystem::exists(top, unreadable)) paths.push_back(top);
    return 1;
  }

  /// A file that takes the place of a hidden one is not hidden.
  static std::string stamp_of(const sandbox::Stat& stat) {
    return fmt::format("{} {} ", stat.inode, stat.changed.time_since_epoch().count());
  }

 private:
  size_t add_below(std::vector<std::string>& paths, const std::string& folder) const {
    if (stop_.stop_requested()) throw Error("was stopped");
    const bool is_above_root = holds_root(folder);
    size_t count = 0;
    std::error_code unreadable;
    for (std::filesystem::directory_iterator entry(folder, unreadable), end; entry != end;
         entry.increment(unreadable)) {
      const std::string& path = entry->path().native();
      ++count;
      if (entry->is_symlink(unreadable) || skipped_.contains(path)) continue;
      if (is_above_root) {
        count += add_outside(paths, path);
      } else if (may_close(entry->path().filename()) && is_closed(path)) {
        paths.push_back(path);
      } else if (entry->is_directory(unreadable)) {
        count += add_below(paths, path);
      }
    }
    return count;
  }

  /// Such a folder has to stay open even if a rule matches it, so its other names are hidden.
  bool holds_root(const std::string& folder) const {
    return std::ranges::any_of(situation_.anchors.roots, [&](const std::string& root) {
      return sandbox::is_within(root, folder);
    });
  }

  /// This is much quicker than `is_closed`.
  bool may_close(const std::string& name) const {
    return std::ranges::any_of(names_, [&](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    });
  }

  bool is_closed(const std::string& path) const {
    const policy::Request request{policy::Act::read, path};
    return std::ranges::any_of(situation_.rules, [&](const policy::Rule& rule) {
      return policy::match(rule, request, situation_.anchors) != policy::Match::no;
    });
  }

  const policy::Situation& situation_;
  const std::stop_token& stop_;
  std::vector<std::string> names_;
  /// A server has folders of its own in place of these, or cannot read them anyway.
  std::set<std::string> skipped_ = {"/dev", "/proc", "/run", "/sys"};
};

std::string stamp_of_outside(const std::string& path) {
  try {
    const sandbox::ReadOnlyTree folder{std::string(sandbox::parent_of(path))};
    const sandbox::Stat stat = folder.stat(sandbox::name_of(path));
    // What happens inside a hidden folder is no reason to start the server again.
    return stat.kind == sandbox::Kind::folder ? fmt::format("{} ", stat.inode)
                                              : ClosedPathWalk::stamp_of(stat);
  } catch (const std::runtime_error&) {
    return "";
  }
}

}  // namespace

/// The rest of what a server reads is the system's packages and the caches of downloads. Nobody
/// keeps a file of their own there, and a rule such as `secrets*` would hide parts of libraries.
std::vector<std::string> ClosedPathFinder::folders_for_names() const {
  const sandbox::Reach reach = project_.sandbox().rules().reach;
  const auto tools = sandbox::ToolFolders::find(sandbox::UserFolders::from_environment(),
                                                sandbox::current_environment(), project_.roots());
  std::vector<std::string> folders = {"/etc", "/opt", "/usr/local"};
  for (const auto* paths :
       {&readable_, &reach.readable, &reach.writable, &tools.toolchains, &tools.files}) {
    folders.insert(folders.end(), paths->begin(), paths->end());
  }
  for (const std::string& root : project_.roots()) {
    if (const auto worktree = sandbox::worktree_around(root, project_.backend().layers()))
      folders.push_back(*worktree);
  }
  std::ranges::transform(folders, folders.begin(), sandbox::resolve_links);
  return folders;
}

/// Returns the folders and files to search, none of which lies in another.
std::vector<std::string> ClosedPathFinder::folders_outside(
    const policy::Situation& situation) const {
  const std::vector<std::string> readable = folders_for_names();
  std::set<std::string> folders;
  for (const policy::Rule& rule : situation.rules) {
    const std::string& pattern = rule.pattern;
    const bool is_absolute = pattern.starts_with('/') || pattern.starts_with("~/");
    if (!is_absolute && !policy::matches_at_any_depth(pattern)) continue;
    const std::string start = is_absolute ? fixed_start_of(pattern, situation.anchors.home) : "/";
    std::ranges::copy_if(readable, std::inserter(folders, folders.end()),
                         [&](const std::string& path) { return sandbox::is_within(path, start); });
    const bool is_readable =
        sandbox::is_within_any(start, readable) || project_.sandbox().closed_among({start}).empty();
    if (is_absolute && is_readable && sandbox::resolve_links(start) == start) folders.insert(start);
  }
  std::vector<std::string> outermost;
  for (const std::string& folder : folders) {
    if (!sandbox::is_within_any(folder, outermost)) outermost.push_back(folder);
  }
  return outermost;
}

ClosedPaths ClosedPathFinder::find(policy::Situation situation, const std::stop_token& stop) {
  std::erase_if(situation.rules, [](const policy::Rule& rule) {
    return rule.act != policy::Act::read || rule.verdict == policy::Verdict::allow;
  });
  if (situation.rules.empty()) return {};
  std::vector<std::string> patterns;
  std::ranges::transform(situation.rules, std::back_inserter(patterns), &policy::Rule::pattern);
  if (std::exchange(searched_patterns_, patterns) != patterns) searches_.clear();

  ClosedPaths found;
  const ClosedPathWalk walk(situation, stop);
  const sandbox::DraftBackend& draft = project_.backend();
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    if (draft.layers()[layer].is_detached) continue;
    walk.add_draft(found, draft.view(layer), "", draft.layers()[layer].path,
                   !project_.sandbox().is_in_place());
  }
  for (const std::string& folder : folders_outside(situation)) {
    Search& search = searches_[folder];
    if (search.expiry <= std::chrono::steady_clock::now()) {
      search.paths.clear();
      if (walk.add_outside(search.paths, folder) > quick_search_limit)
        search.expiry = std::chrono::steady_clock::now() + long_search_lifetime;
      std::ranges::sort(search.paths);
    }
    for (const std::string& path : search.paths) {
      found.paths.push_back(path);
      found.stamp += stamp_of_outside(path);
    }
  }
  return found;
}

}  // namespace galley::lsp
