#include "changes/git/ignore_rules.hpp"

#include <algorithm>
#include <filesystem>

#include "changes/diff/libgit2.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using sandbox::join;

constexpr size_t rules_limit = size_t{1} << 20;

}  // namespace

IgnoreRules::IgnoreRules(const ReadOnlyTree& tree, std::string shadow_folder)
    : tree_(tree),
      shadow_folder_(std::move(shadow_folder)),
      shadow_(nullptr, git_repository_free) {}

void IgnoreRules::open() {
  start_libgit2();
  std::filesystem::remove_all(shadow_folder_);
  git_repository_init_options options = GIT_REPOSITORY_INIT_OPTIONS_INIT;
  options.flags = GIT_REPOSITORY_INIT_MKPATH;
  git_repository* repository = nullptr;
  check_git(git_repository_init_ext(&repository, shadow_folder_.c_str(), &options));
  shadow_.reset(repository);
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
    Tree(shadow_folder_).remove(".git/info/exclude");
  }
}

void IgnoreRules::copy_rules(const ReadOnlyTree& from, const std::string& path,
                             const std::string& shadow_path) const {
  const Tree shadow(shadow_folder_);
  shadow.remove_all(shadow_path);
  if (from.stat(path).kind != Kind::file) return;
  try {
    const std::string rules = from.open_file(path).read(rules_limit);
    shadow.make_folders(sandbox::parent_of(shadow_path));
    shadow.write_file(shadow_path, [&](const sandbox::Fd& file) { file.write(rules); });
  } catch (const std::system_error& failure) {
    // Git, too, does without rules that it may not read.
    if (failure.code() != std::errc::permission_denied) throw;
  }
}

void IgnoreRules::mirror(const std::string& folder) {
  if (mirrored_.contains(folder)) return;
  if (!folder.empty()) mirror(std::string(sandbox::parent_of(folder)));
  const std::string rules = join(folder, ".gitignore");
  mirrored_[folder] = tree_.stat(rules);
  copy_rules(tree_, rules, join(prefix_, rules));
}

bool IgnoreRules::ask(const std::string& shadow_path) {
  int ignored = 0;
  // Where there is no answer, as for a path that is too long, the change gets reviewed.
  return git_ignore_path_is_ignored(&ignored, shadow_.get(), shadow_path.c_str()) == 0 &&
         ignored != 0;
}

bool IgnoreRules::ignores(const std::string& path, bool is_folder) {
  const std::string question = is_folder ? path + "/" : path;
  if (const auto known = answers_.find(question); known != answers_.end()) return known->second;
  if (!shadow_) open();
  const std::string folder(sandbox::parent_of(path));
  // libgit2 lets a `!` rule bring back a file whose folder is ignored. Git does not.
  const bool folder_is_ignored = !folder.empty() && ignores(folder, true);
  if (!folder_is_ignored) mirror(folder);
  return answers_[question] = folder_is_ignored || ask(join(prefix_, question));
}

void IgnoreRules::refresh() {
  const bool is_current = std::ranges::all_of(mirrored_, [&](const auto& folder) {
    return tree_.stat(join(folder.first, ".gitignore")) == folder.second;
  });
  if (is_current) return;
  shadow_.reset();
  prefix_.clear();
  mirrored_.clear();
  answers_.clear();
}

}  // namespace galley::changes
