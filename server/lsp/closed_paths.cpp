#include "lsp/closed_paths.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <span>
#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::lsp {
namespace {

class ClosedPathFinder {
 public:
  ClosedPathFinder(const policy::Situation& situation, bool grants_by_name)
      : situation_(situation), grants_by_name_(grants_by_name) {}

  void walk(const sandbox::ReadOnlyTree& view, const std::string& folder, const std::string& real) {
    const size_t earlier = found_.paths.size();
    for (const auto& [name, stat] : view.children(folder)) {
      // The rules judge the path that a link leads to.
      if (stat.kind == sandbox::Kind::symlink) continue;
      const std::string path = sandbox::join(real, name);
      if (is_closed(path)) {
        found_.paths.push_back(path);
        add_to_stamp(stat);
      } else if (stat.kind == sandbox::Kind::folder) {
        walk(view, sandbox::join(folder, name), path);
      }
    }
    if (grants_by_name_ && found_.paths.size() > earlier) add_to_stamp(view.stat(folder));
  }

  /// Adds the matches of a rule that starts with `/` or `~/`, outside the roots.
  void expand(std::string pattern) {
    if (pattern.starts_with("~/")) pattern.replace(0, 1, situation_.anchors.home);
    if (!pattern.starts_with('/')) return;
    if (pattern.ends_with("/**")) pattern.resize(pattern.size() - 3);
    glob_t matches{};
    ::glob(pattern.c_str(), 0, nullptr, &matches);
    for (const char* match : std::span(matches.gl_pathv, matches.gl_pathc)) {
      const std::string path = sandbox::resolve_links(match);
      if (!sandbox::is_within_any(path, situation_.anchors.roots) && is_closed(path))
        found_.paths.push_back(path);
    }
    ::globfree(&matches);
  }

  ClosedPaths take() { return std::move(found_); }

 private:
  bool is_closed(const std::string& path) const {
    return policy::decide({policy::Act::read, path}, situation_).verdict != policy::Verdict::allow;
  }

  /// A file that takes the place of a hidden one is not hidden.
  void add_to_stamp(const sandbox::Stat& stat) {
    found_.stamp += fmt::format("{} {} ", stat.inode, stat.changed.time_since_epoch().count());
  }

  const policy::Situation& situation_;
  /// Landlock opens a folder that holds a hidden path name by name, so later names stay closed.
  const bool grants_by_name_;
  ClosedPaths found_;
};

}  // namespace

ClosedPaths find_closed_paths(const Project& project, policy::Situation situation) {
  std::erase_if(situation.rules, [](const policy::Rule& rule) {
    return rule.act != policy::Act::read || rule.verdict == policy::Verdict::allow;
  });
  if (situation.rules.empty()) return {};
  ClosedPathFinder finder(situation, !project.sandbox().is_in_place());
  const sandbox::DraftBackend& draft = project.backend();
  for (size_t layer = 0; layer < draft.layers().size(); ++layer) {
    if (!draft.layers()[layer].is_detached)
      finder.walk(draft.view(layer), "", draft.layers()[layer].path);
  }
  for (const policy::Rule& rule : situation.rules) {
    finder.expand(rule.pattern);
  }
  return finder.take();
}

}  // namespace galley::lsp
