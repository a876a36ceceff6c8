#include "changes/landing/rollback.hpp"

#include <fmt/ranges.h>

#include "changes/diff/merge.hpp"
#include "changes/git/git_merge.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// Whether an interrupted step, and not the user since, made a path what it is.
bool is_own_work(const Step& step, const Version& current) {
  if (current == step.after) return true;
  if (current.is_folder()) return step.before.is_folder() || step.after.is_folder();
  return !current.exists() && step.before.is_folder() != step.after.is_folder();
}

/// What a path is without the step, if that can be told. Where the step was never written, the
/// merge finds nothing to take out.
std::optional<Version> without_step(const Blobs& blobs, const Tree& tree, const Place& place,
                                    const Step& step, const Version& current) {
  if (current == step.before || is_own_work(step, current)) return step.before;
  if (!current.exists()) return current;
  if (step.role != Role::git) return merge(blobs, step.after, step.before, current);
  if (same_git_data({blobs, place.path, tree}, current, step.before)) return current;
  if (same_git_data({blobs, place.path, tree}, current, step.after)) return step.before;
  return std::nullopt;
}

}  // namespace

RollbackPlan plan_rollback(const std::vector<Tree>& real, const Blobs& blobs, const Steps& steps) {
  RollbackPlan plan;
  for (const auto& [place, step] : steps) {
    const Tree& tree = real.at(place.layer);
    const sandbox::Stat seen = tree.stat(place.path);
    const Version current = blobs.capture(tree, place.path);
    // Nothing goes back into a folder that the user has removed since.
    const Place folder = parent_of(place);
    if (tree.stat(folder.path).kind != Kind::folder &&
        !(plan.steps.contains(folder) && plan.steps.at(folder).after.is_folder()))
      continue;
    const auto wanted = without_step(blobs, tree, place, step, current);
    if (!wanted) {
      plan.left_alone.push_back(sandbox::join(tree.path(), place.path));
      continue;
    }
    plan.keeps_edits = plan.keeps_edits || (*wanted != step.before && step.role != Role::git);
    if (*wanted == current && !current.is_folder()) continue;
    // The files that shrink go first, since a full disk may have no room for the others yet.
    const Time order(std::chrono::seconds(wanted->size < current.size ? 0 : 1));
    plan.steps[place] = {
        .before = current, .after = *wanted, .role = step.role, .seen = seen, .order = order};
  }
  return plan;
}

std::string describe(const RollbackPlan& plan) {
  if (!plan.left_alone.empty()) {
    return fmt::format(
        "You have changed these since, so they stay as they are and may hold a part of it: {}. "
        "Your other files are without it.",
        fmt::join(plan.left_alone, ", "));
  }
  return plan.keeps_edits ? "Your files are as they were, with your own edits since."
                          : "Your files are as they were.";
}

}  // namespace galley::changes
