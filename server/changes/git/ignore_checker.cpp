#include "changes/git/ignore_checker.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

const ScratchRepository& IgnoreChecker::repository() {
  if (repository_) return *repository_;
  const sandbox::Tree parent = sandbox::Tree::create(std::string(sandbox::parent_of(folder_)));
  parent.remove_all(sandbox::name_of(folder_));
  return repository_.emplace(folder_);
}

void IgnoreChecker::add_rules(const std::string& folder, std::string_view rules) {
  const std::string path = sandbox::join(folder, ".gitignore");
  // A write that failed may have left a part.
  repository().worktree().remove_all(path);
  write_scratch_file(repository().worktree(), path, rules);
}

void IgnoreChecker::remove(const std::string& folder) {
  if (repository_) repository_->worktree().remove_all(folder);
  with_case_.has_old_rules = without_case_.has_old_rules = true;
}

std::optional<bool> IgnoreChecker::ignores_file(const std::string& path, bool ignores_case) {
  return ask(path, ignores_case);
}

/// Git knows a folder only by finding one. A final slash saves making most of them: it asks whether
/// the folder is ignored, or an empty name in it, as `folder/*` has it.
std::optional<bool> IgnoreChecker::ignores_folder(const std::string& path, bool ignores_case) {
  const auto may_be_ignored = ask(path + "/", ignores_case);
  if (may_be_ignored != true) return may_be_ignored;
  repository().worktree().make_folders(path);
  return ask(path, ignores_case);
}

std::optional<bool> IgnoreChecker::ask(const std::string& path, bool ignores_case) {
  Process& process = ignores_case ? without_case_ : with_case_;
  if (!process.check_ignore) {
    process.check_ignore.emplace(
        repository().command({"-c", fmt::format("core.ignoreCase={}", ignores_case), "check-ignore",
                              "--no-index", "--verbose", "--non-matching", "--stdin", "-z"}));
  }
  // Each reply has the rule's file, its line, its pattern and the path.
  const auto ask_for = [&](const std::string& name) {
    return process.check_ignore->ask(
        name + '\0', [](std::string_view reply) { return std::ranges::count(reply, '\0') == 4; });
  };
  // A path at the top has no rules above it.
  if (process.has_old_rules && !ask_for("top")) return std::nullopt;
  process.has_old_rules = false;
  const auto reply = ask_for(path);
  if (!reply) return std::nullopt;
  const std::string pattern = split(*reply, '\0').at(2);
  return !pattern.empty() && !pattern.starts_with('!');
}

}  // namespace galley::changes
