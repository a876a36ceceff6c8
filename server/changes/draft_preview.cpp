#include <algorithm>

#include "changes/draft.hpp"
#include "changes/output/output_digest.hpp"
#include "changes/units.hpp"

namespace galley::changes {
namespace {

/// Removals go first and from the bottom. Files go last and as a landing orders them, since builds
/// compare their times.
std::vector<FileChange> files_in_writing_order(const Steps& steps) {
  std::vector<FileChange> files;
  for (const auto& [place, step] : steps | std::views::reverse) {
    const bool changes_kind = step.before.is_folder() != step.after.is_folder();
    if (step.before.exists() && (!step.after.exists() || changes_kind))
      files.push_back({place, step.before, Version()});
  }
  std::vector<const Steps::value_type*> written;
  for (const auto& entry : steps) {
    const auto& [place, step] = entry;
    if (step.after.is_folder()) files.push_back({place, step.before, step.after});
    if (!step.after.blob.empty()) written.push_back(&entry);
  }
  std::ranges::stable_sort(written, {}, [](const auto* entry) { return entry->second.order; });
  for (const auto* entry : written) {
    files.push_back({entry->first, entry->second.before, entry->second.after});
  }
  return files;
}

}  // namespace

Preview Draft::preview(const std::vector<Decision>& decisions) {
  const std::vector<Change> waiting = changes_to_decide(decisions);
  Preview preview{.outcomes = judge(decisions, waiting)};
  git_changes_->keep_all_stashed_work(preview.outcomes, waiting);
  const UnitMaker maker(*backend_, blobs(), *tracker_, true);
  std::vector<Unit> units;
  for (const Outcome& outcome : preview.outcomes) {
    const Change& change = outcome.decision.change;
    const bool is_written =
        outcome.landed() && (change.kind != ChangeKind::git ||
                             git_changes_->can_land_with(change, preview.outcomes, waiting));
    units.push_back(is_written ? maker.accepted(outcome.decision) : Unit());
  }
  const LandingPlan plan = storage_.lander().plan(units);
  for (size_t index = 0; index < units.size(); ++index) {
    if (const auto& conflict = plan.conflicts[index])
      preview.outcomes[index].obstacle = conflict->reason;
  }
  preview.files = files_in_writing_order(plan.steps);
  return preview;
}

std::string Draft::digest_of_output(const Change& change) {
  return changes::digest_of_output(*backend_, change);
}

}  // namespace galley::changes
