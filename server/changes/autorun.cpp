#include "changes/autorun.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file_names.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/user_folders.hpp"

namespace galley::changes {
namespace {

struct AutorunNames {
  Autorun autorun;
  /// Each is a file or folder in lower case, at any depth. It may have one `/` and one `*`.
  std::vector<std::string_view> patterns;
};

const std::vector<AutorunNames>& autorun_names() {
  static const std::vector<AutorunNames> names = {
      {Autorun::shell,
       {".envrc", ".envrc.local", ".envrc.private", ".autoenv", ".autoenv*.zsh", ".rvmrc",
        "mise.toml", "mise.*.toml", ".mise*.toml", ".mise", "mise/config*.toml", "mise/conf.d",
        ".config/mise*", ".rtx.toml"}},
      {Autorun::editor,
       {".vscode", "*.code-workspace", ".idea", ".zed", ".helix", "*.sublime-project", ".exrc",
        ".nvimrc", ".nvim.lua", ".lvimrc", ".lazy.lua", ".neoconf.json", ".vim/coc-settings.json",
        ".dir-locals*.el"}},
      {Autorun::git,
       {".husky", ".huskyrc*", ".githooks", ".git-hooks", ".pre-commit-config.y*", "prek.toml",
        "lefthook*.yml", "lefthook*.yaml", "lefthook*.toml", "lefthook*.json", ".lefthook*",
        ".config/lefthook*", ".lintstagedrc*", "lint-staged.config.*", ".overcommit.yml",
        ".simple-git-hooks*", "hk.pkl"}},
      {Autorun::container, {".devcontainer", ".devcontainer.json"}},
      {Autorun::agent,
       {".aider.conf.yml", ".amazonq", ".clinerules/hooks", ".continue", ".crush.json",
        ".github/hooks", ".kiro", ".qwen", ".roo", ".windsurf"}},
      {Autorun::ci,
       {".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows",
        ".gitlab-ci.yml", ".circleci", ".buildkite", ".woodpecker*", ".drone.yml", ".travis.yml",
        ".cirrus.yml", "jenkinsfile", "azure-pipelines.y*", "bitbucket-pipelines.yml"}}};
  return names;
}

constexpr std::array git_hook_names = {
    // Commits and patches
    "pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "applypatch-msg",
    "pre-applypatch", "post-applypatch", "sendemail-validate",
    // Branches and the index
    "pre-merge-commit", "post-merge", "pre-rebase", "post-rewrite", "post-checkout",
    "reference-transaction", "post-index-change", "fsmonitor-watchman", "pre-auto-gc",
    // Pushes
    "pre-push", "pre-receive", "update", "proc-receive", "post-receive", "post-update",
    "push-to-checkout"};

bool fits_pattern(std::string_view name, std::string_view pattern) {
  // Most names fail on their first letter, which keeps a review of many files quick.
  if (pattern.front() != '*' && !name.starts_with(pattern.front())) return false;
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return name == pattern;
  return name.size() + 1 >= pattern.size() && name.starts_with(pattern.substr(0, star)) &&
         name.ends_with(pattern.substr(star + 1));
}

Autorun autorun_of_component(std::string_view folder, std::string_view name) {
  const std::string with_folder = sandbox::join(folder, name);
  const auto fits = [&](std::string_view pattern) {
    return fits_pattern(name, pattern) || fits_pattern(with_folder, pattern);
  };
  const auto found = std::ranges::find_if(autorun_names(), [&](const AutorunNames& names) {
    return std::ranges::any_of(names.patterns, fits);
  });
  return found != autorun_names().end() ? found->autorun : Autorun::none;
}

bool is_link_at(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_symlink(path, missing);
}

/// Returns the places that would get new content. A deletion runs nothing.
std::vector<Place> written_by(const Change& change) {
  std::vector<Place> places = change.links;
  for (const auto& [place, before, after] : change.files) {
    if (!after.exists() || (change.needs_review() && after.is_folder())) continue;
    places.push_back(place);
  }
  return places;
}

Autorun autorun_by_name(std::string_view path) {
  const std::string lowered = lower_case(path);
  Autorun found = Autorun::none;
  std::string_view folder;
  for (const std::string_view name : sandbox::components(lowered)) {
    found = std::max(found, autorun_of_component(folder, name));
    folder = name;
  }
  return found;
}

}  // namespace

void AutorunMarker::mark(std::vector<Change>& changes, const sandbox::DraftBackend& backend,
                         Time last_sync) {
  if (changes.empty()) return;
  if (found_at_ != last_sync) find_targets(backend);
  found_at_ = last_sync;
  for (Change& change : changes) {
    if (!change.is_protected) change.autorun = autorun_of(change, backend.layers());
  }
}

void AutorunMarker::find_targets(const sandbox::DraftBackend& backend) {
  targets_.clear();
  configs_.refresh();
  for (size_t index = 0; index < backend.layers().size(); ++index) {
    const sandbox::Layer& layer = backend.layers()[index];
    if (layer.is_git_folder || layer.is_missing) continue;
    for (const std::string& name : backend.real(index).list("")) {
      const Autorun autorun =
          sandbox::protected_prefix(name) ? Autorun::agent : autorun_by_name(name);
      if (autorun != Autorun::none) add_links_at(sandbox::join(layer.path, name), autorun);
    }
    const auto repository = sandbox::repository_around(layer.path);
    if (!repository) continue;
    add_hooks(*repository);
    for (const sandbox::GitLayout& submodule : sandbox::submodules_of(*repository)) {
      add_hooks(submodule);
    }
  }
}

/// Only the hooks count, since their folder may be one such as `scripts`, or the whole worktree.
void AutorunMarker::add_hooks(const sandbox::GitLayout& repository) {
  const std::string folder = sandbox::resolve_links(configs_.of(repository).hooks_folder());
  for (const char* name : git_hook_names) {
    const std::string hook = sandbox::join(folder, name);
    targets_[hook] = Autorun::git;
    if (is_link_at(hook)) targets_[sandbox::resolve_links(hook)] = Autorun::git;
  }
}

/// Adds what `path` leads to if it is a link, and what the links directly in it lead to.
void AutorunMarker::add_links_at(const std::string& path, Autorun autorun) {
  const std::string target = sandbox::resolve_links(path);
  if (target != path) targets_[target] = autorun;
  for (const std::string& name : names_in(target)) {
    const std::string child = sandbox::join(target, name);
    if (is_link_at(child)) targets_[sandbox::resolve_links(child)] = autorun;
  }
}

Autorun AutorunMarker::autorun_of(const Change& change,
                                  const std::vector<sandbox::Layer>& layers) const {
  Autorun found = Autorun::none;
  for (const Place& place : written_by(change)) {
    // Nobody opens a package deep in `node_modules` as a project, so its `.vscode` does not count.
    const bool is_deep_output = !change.needs_review() && parent_of(place) != change.place;
    found = std::max({found, autorun_by_name(is_deep_output ? change.place.path : place.path),
                      autorun_by_target(sandbox::join(layers.at(place.layer).path, place.path))});
  }
  return found;
}

/// A link or a folder of output above a target brings that target along.
Autorun AutorunMarker::autorun_by_target(const std::string& path) const {
  Autorun found = Autorun::none;
  for (const auto& [target, autorun] : targets_) {
    if (sandbox::is_within(path, target) || sandbox::is_within(target, path))
      found = std::max(found, autorun);
  }
  return found;
}

}  // namespace galley::changes
