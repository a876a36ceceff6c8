#include "acp/extension/reading_views.hpp"

#include <utility>

#include "acp/extension/change_views.hpp"
#include "review/edited_proposals.hpp"
#include "review/reading/origins.hpp"

namespace galley::acp {
namespace {

extension::ReadingPlan plan_view_of(const review::ReadingPlan& plan,
                                    const std::vector<changes::Change>& listed) {
  extension::ReadingPlan view;
  if (!plan.is_large) return view;
  for (const size_t position : plan.order) {
    const auto fold = plan.folded.find(position);
    view.order.push_back({.id = id_of(listed[position]),
                          .fold_reason = fold == plan.folded.end() ? "" : fold->second,
                          .is_covered = plan.covered.contains(position)});
  }
  for (const review::RepeatedEdit& repeat : plan.repeats) {
    view.repeats.push_back({.title = repeat.title, .extent = repeat.extent()});
    for (const auto& [change, hunks] : repeat.sites) {
      view.repeats.back().sites.push_back(
          {id_of(listed[change]), review::shown_revision(listed[change]), hunks});
    }
  }
  return view;
}

}  // namespace

void add_reading(extension::DraftDelta& delta, const review::Review& review,
                 const std::vector<changes::Change>& listed, PublishedReading& published) {
  const extension::ReadingPlan plan = plan_view_of(published.guide.plan(review, listed), listed);
  const std::vector<review::SeenParts> parts = published.guide.seen(review, listed);
  std::vector<extension::Seen> seen;
  for (size_t position = 0; position < listed.size(); ++position) {
    const auto& [hunks, is_whole] = parts[position];
    if (is_whole || !hunks.empty()) seen.push_back({id_of(listed[position]), hunks, is_whole});
  }
  if (std::exchange(published.plan, plan) != plan) delta.plan = plan;
  if (std::exchange(published.seen, seen) != seen) delta.seen = seen;
}

std::vector<std::string> origins_of(const review::Review& review, const changes::Change& change,
                                    const std::vector<changes::Hunk>& hunks) {
  const review::Origins origins(review, change);
  std::vector<std::string> lines;
  lines.reserve(hunks.size());
  for (const changes::Hunk& hunk : hunks) {
    lines.push_back(origins.of_hunk(hunk));
  }
  if (lines.empty()) lines.push_back(origins.of_change());
  return lines;
}

void set_seen_mark(review::Review& review, const extension::SeenMark& mark) {
  for (const changes::Change& change : review.changes_with_unsaved()) {
    if (id_of(change) == mark.id && review::shown_revision(change) == mark.revision)
      review::ReadingGuide().mark(review, change, mark.hunks, mark.is_seen);
  }
}

}  // namespace galley::acp
