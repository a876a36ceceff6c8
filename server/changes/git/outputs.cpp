#include "changes/git/outputs.hpp"

#include <algorithm>
#include <filesystem>

#include "changes/diff/libgit2.hpp"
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

}  // namespace

Outputs::Outputs(const ReadOnlyTree& real, const ReadOnlyTree& view,
                 const std::string& scratch_folder)
    : real_(real),
      view_(view),
      real_rules_(real, join(scratch_folder, "real")),
      draft_rules_(view, join(scratch_folder, "draft")) {}

void Outputs::refresh() {
  real_rules_.refresh();
  draft_rules_.refresh();
  repository_by_folder_.clear();
  fresh_indexes_.clear();
}

std::optional<std::string> Outputs::output_group(const std::string& path, Time untracked_at) {
  const Kind existing = real_.stat(path).kind;
  const bool is_new = existing == Kind::absent;
  // The draft's rules decide only for new paths, so they cannot hide a change to the user's files.
  IgnoreRules& rules = is_new ? draft_rules_ : real_rules_;
  const bool is_folder = (is_new ? view_.stat(path).kind : existing) == Kind::folder;
  if (!rules.ignores(path, is_folder)) return std::nullopt;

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

bool Outputs::holds_tracked_files(const std::string& path, bool exists, Time untracked_at) {
  const auto& repository = repository_around(std::string(sandbox::parent_of(path)));
  if (!repository) return false;
  // Reading the index of 100,000 files takes 100 ms.
  if (untracked_at != Time() && has_same_index_since(*repository, untracked_at)) return false;
  git_index* index = index_of(*repository);
  // Without a readable index, any existing file might be tracked.
  if (index == nullptr) return exists;
  const std::string name(sandbox::relative_to(join(real_.path(), path), repository->worktree));
  size_t position = 0;
  return git_index_find(&position, index, name.c_str()) == 0 ||
         git_index_find_prefix(&position, index, (name + "/").c_str()) == 0;
}

const std::optional<sandbox::GitLayout>& Outputs::repository_around(const std::string& folder) {
  const auto [known, is_new] = repository_by_folder_.try_emplace(folder);
  if (is_new) known->second = sandbox::repository_around(join(real_.path(), folder));
  return known->second;
}

git_index* Outputs::index_of(const sandbox::GitLayout& repository) {
  const std::string file = join(repository.git_folder, "index");
  // libgit2 would wait forever to open a FIFO.
  if (std::error_code unreadable; std::filesystem::is_other(file, unreadable)) return nullptr;
  std::shared_ptr<git_index>& index = index_by_file_[file];
  if (fresh_indexes_.insert(file).second && (!index || git_index_read(index.get(), 0) != 0))
    index = open_index(file);
  return index.get();
}

bool changed_after(const ReadOnlyTree& tree, const std::string& path, Time time, int depth) {
  const sandbox::Stat stat = tree.stat(path);
  if (stat.changed > time) return true;
  if (stat.kind != Kind::folder || depth == 0) return false;
  return std::ranges::any_of(tree.list(path), [&](const std::string& name) {
    return changed_after(tree, join(path, name), time, depth - 1);
  });
}

}  // namespace galley::changes
