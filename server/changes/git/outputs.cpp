#include "changes/git/outputs.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/text.hpp"
#include "changes/git/index_copy.hpp"
#include "changes/output/output_names.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

using sandbox::join;

namespace {

/// The folder counts too, since one that is moved into place brings an old index.
bool has_same_index_since(const sandbox::GitLayout& repository, Time time) {
  const ReadOnlyTree folder(repository.git_folder);
  const sandbox::Stat index = folder.stat("index");
  return index.kind == Kind::file && index.changed < time && folder.stat("").changed < time;
}

std::optional<std::vector<std::string>> paths_in_index(const sandbox::GitLayout& repository,
                                                       const ReadOnlyTree& git_folder) {
  try {
    if (git_folder.stat("index").kind == Kind::absent) return std::vector<std::string>();
    return IndexCopy(git_folder.open_file("index"), format_of(repository), git_folder, "").paths();
  } catch (const std::runtime_error& failure) {
    spdlog::debug("cannot read git's index: {}", failure.what());
    return std::nullopt;
  }
}

/// Whether sorted paths have this one, one below it, or a sparse index's folder above it.
bool covers(const std::vector<std::string>& paths, const std::string& path) {
  const std::string folder = path + "/";
  const auto next = std::ranges::lower_bound(paths, folder);
  if (next != paths.end() && next->starts_with(folder)) return true;
  if (next != paths.begin() && std::prev(next)->ends_with('/') &&
      path.starts_with(*std::prev(next)))
    return true;
  return std::ranges::binary_search(paths, path);
}

}  // namespace

Outputs::Outputs(const ReadOnlyTree& real, const ReadOnlyTree& view,
                 const std::string& scratch_folder)
    : real_(real),
      view_(view),
      real_rules_(real, real, configs_, join(scratch_folder, "real")),
      draft_rules_(view, real, configs_, join(scratch_folder, "draft")) {
  // This settles which git is used before any command has run.
  has_git();
}

void Outputs::refresh() {
  configs_.refresh();
  real_rules_.refresh();
  draft_rules_.refresh();
  repository_by_folder_.clear();
  for (auto& [git_folder, tracked] : tracked_by_git_folder_) {
    tracked.is_fresh = false;
  }
}

std::optional<std::string> Outputs::output_group(const std::string& path, Time untracked_at) {
  const Kind existing = real_.stat(path).kind;
  const bool is_new = existing == Kind::absent;
  // The draft's rules decide only for new paths, so they cannot hide a change to the user's files.
  IgnoreRules& rules = is_new ? draft_rules_ : real_rules_;
  const bool is_folder = (is_new ? view_.stat(path).kind : existing) == Kind::folder;
  if (!rules.ignores(path, is_folder)) {
    const auto cache = cache_folder_of(path);
    return cache && !holds_tracked_files(*cache, !is_new, untracked_at) ? cache : std::nullopt;
  }

  std::string top = path;
  while (!sandbox::parent_of(top).empty() &&
         rules.ignores(std::string(sandbox::parent_of(top)), true)) {
    top = std::string(sandbox::parent_of(top));
  }
  const bool is_lone_file = top == path && !is_folder;
  if ((!is_new && is_lone_file) || holds_tracked_files(path, !is_new, untracked_at))
    return std::nullopt;
  return is_lone_file ? std::string(sandbox::parent_of(path)) : top;
}

bool Outputs::is_output_folder(const std::string& path) {
  return !path.empty() && !sandbox::dot_git_prefix(path) && real_rules_.ignores(path, true) &&
         real_.stat(path).kind == Kind::folder && !holds_tracked_files(path, true, Time());
}

bool Outputs::is_output_file(const std::string& path) {
  return real_rules_.ignores(path, false) && !holds_tracked_files(path, true, Time());
}

bool Outputs::holds_tracked_files(const std::string& path, bool exists, Time untracked_at) {
  const auto& repository = repository_around(std::string(sandbox::parent_of(path)));
  if (!repository) return false;
  const std::string absolute = join(real_.path(), path);
  // A separate git folder may lie in the worktree, where people ignore it.
  if (sandbox::is_within(repository->common_folder, absolute)) return true;
  // Reading a large index is slow.
  if (untracked_at != Time() && has_same_index_since(*repository, untracked_at)) return false;
  const TrackedPaths& tracked = tracked_in(*repository);
  // Without a readable index, any existing file might be tracked.
  if (!tracked.paths) return exists;
  const std::string name(sandbox::relative_to(absolute, repository->worktree));
  return covers(*tracked.paths, tracked.ignores_case ? lower_case(name) : name);
}

const std::optional<sandbox::GitLayout>& Outputs::repository_around(const std::string& folder) {
  const auto [known, is_new] = repository_by_folder_.try_emplace(folder);
  if (is_new) known->second = sandbox::repository_around(join(real_.path(), folder));
  return known->second;
}

const Outputs::TrackedPaths& Outputs::tracked_in(const sandbox::GitLayout& repository) {
  TrackedPaths& tracked = tracked_by_git_folder_[repository.git_folder];
  if (tracked.is_fresh) return tracked;
  const ReadOnlyTree git_folder(repository.git_folder);
  const sandbox::Stat index = git_folder.stat("index");
  const bool ignores_case = configs_.of(repository).ignores_case();
  if (tracked.index != index || tracked.ignores_case != ignores_case) {
    tracked = {index, paths_in_index(repository, git_folder), ignores_case};
    if (tracked.paths && ignores_case) {
      std::ranges::transform(*tracked.paths, tracked.paths->begin(), lower_case);
      std::ranges::sort(*tracked.paths);
    }
  }
  tracked.is_fresh = true;
  return tracked;
}

}  // namespace galley::changes
