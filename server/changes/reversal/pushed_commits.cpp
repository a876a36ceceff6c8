#include "changes/reversal/pushed_commits.hpp"

#include <algorithm>

#include "changes/git/ref_files.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// Looks at the logs at and below `name`, which is a path in the folder of the remotes' logs.
void add_branches_with(const std::set<std::string>& commits, const ReadOnlyTree& tree,
                       const std::string& folder, const std::string& name,
                       std::set<std::string>& branches) {
  const std::string path = name.empty() ? folder : sandbox::join(folder, name);
  const auto is_push = [&](const LoggedMove& move) {
    return move.message == "update by push" && commits.contains(move.to);
  };
  if (std::ranges::any_of(moves_in(read_log(tree, path)), is_push)) branches.insert(name);
  for (const std::string& child : tree.list(path)) {
    add_branches_with(commits, tree, folder, sandbox::join(name, child), branches);
  }
}

}  // namespace

std::set<std::string> branches_pushed_to(const DraftStorage& storage, const Steps& landed) {
  std::map<Place, std::set<std::string>> commits_by_logs;
  for (const auto& [place, step] : landed) {
    const size_t start = ("/" + place.path).find("/logs/refs/heads/");
    if (step.role != Role::git || start == std::string::npos || !step.after.is_file()) continue;
    const std::string before = step.before.is_file() ? storage.blobs().read(step.before) : "";
    const Place logs{place.layer, place.path.substr(0, start) + "logs/refs/remotes"};
    for (const LoggedMove& move :
         moves_in(log_lines_missing_from(before, storage.blobs().read(step.after)))) {
      // A new branch and a reset both go to a commit that was there before.
      if (!move.message.starts_with("branch: ") && !move.message.starts_with("reset: "))
        commits_by_logs[logs].insert(move.to);
    }
  }
  std::set<std::string> branches;
  for (const auto& [logs, commits] : commits_by_logs) {
    const sandbox::Layer& layer = storage.layers().at(logs.layer);
    if (!layer.is_missing)
      add_branches_with(commits, ReadOnlyTree(layer.path), logs.path, "", branches);
  }
  return branches;
}

}  // namespace galley::changes
