#include "changes/git/ignore_rules.hpp"

#include <algorithm>
#include <filesystem>

#include "changes/diff/libgit2.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

using sandbox::join;

IgnoreRules::IgnoreRules(const ReadOnlyTree& tree, std::string scratch_folder)
    : tree_(tree),
      scratch_folder_(std::move(scratch_folder)),
      repository_(nullptr, git_repository_free) {}

void IgnoreRules::open() {
  start_libgit2();
  std::filesystem::remove_all(scratch_folder_);
  git_repository_init_options options = GIT_REPOSITORY_INIT_OPTIONS_INIT;
  options.flags = GIT_REPOSITORY_INIT_MKPATH;
  git_repository* repository = nullptr;
  check_git(git_repository_init_ext(&repository, scratch_folder_.c_str(), &options));
  repository_.reset(repository);
  adopt_enclosing_repository();
}

void IgnoreRules::adopt_enclosing_repository() {
  const auto repository = sandbox::repository_around(tree_.path());
  if (!repository) return;
  copy_rules(ReadOnlyTree(repository->common_folder), "info/exclude", ".git/info/exclude");
  const ReadOnlyTree worktree(repository->worktree);
  for (const auto name : sandbox::components(sandbox::relative_to(tree_.path(), worktree.path()))) {
    copy_rules(worktree, join(prefix_, ".gitignore"), join(prefix_, ".gitignore"));
    prefix_ = join(prefix_, name);
  }
  // A repository that ignores this whole folder has no say in it.
  if (!prefix_.empty() && ask(prefix_ + "/")) {
    prefix_.clear();
    Tree(scratch_folder_).remove(".git/info/exclude");
  }
}

void IgnoreRules::copy_rules(const ReadOnlyTree& from, const std::string& path,
                             const std::string& scratch_path) const {
  constexpr size_t rules_limit = size_t{1} << 20;
  const Tree scratch(scratch_folder_);
  scratch.remove_all(scratch_path);
  if (from.stat(path).kind != Kind::file) return;
  try {
    const std::string rules = from.open_file(path).read(rules_limit);
    scratch.make_folders(sandbox::parent_of(scratch_path));
    scratch.write_file(scratch_path, [&](const sandbox::Fd& file) { file.write(rules); });
  } catch (const std::system_error& failure) {
    // Git, too, does without rules that it may not read.
    if (failure.code() != std::errc::permission_denied) throw;
  }
}

void IgnoreRules::copy_rules_down_to(const std::string& folder) {
  if (copied_.contains(folder)) return;
  if (!folder.empty()) copy_rules_down_to(std::string(sandbox::parent_of(folder)));
  const std::string rules = join(folder, ".gitignore");
  copied_[folder] = tree_.stat(rules);
  copy_rules(tree_, rules, join(prefix_, rules));
}

bool IgnoreRules::ask(const std::string& scratch_path) {
  int ignored = 0;
  // Where there is no answer, as for a path that is too long, the change gets reviewed.
  return git_ignore_path_is_ignored(&ignored, repository_.get(), scratch_path.c_str()) == 0 &&
         ignored != 0;
}

bool IgnoreRules::ignores(const std::string& path, bool is_folder) {
  const std::string question = is_folder ? path + "/" : path;
  if (const auto known = answers_.find(question); known != answers_.end()) return known->second;
  if (!repository_) open();
  const std::string folder(sandbox::parent_of(path));
  // libgit2 lets a `!` rule bring back a file whose folder is ignored. Git does not.
  const bool folder_is_ignored = !folder.empty() && ignores(folder, true);
  if (!folder_is_ignored) copy_rules_down_to(folder);
  return answers_[question] = folder_is_ignored || ask(join(prefix_, question));
}

void IgnoreRules::refresh() {
  const bool is_current = std::ranges::all_of(copied_, [&](const auto& folder) {
    return tree_.stat(join(folder.first, ".gitignore")) == folder.second;
  });
  if (is_current) return;
  repository_.reset();
  prefix_.clear();
  copied_.clear();
  answers_.clear();
}

}  // namespace galley::changes
