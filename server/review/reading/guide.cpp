// The part of `ReadingGuide` that orders, folds and groups changes.
#include "review/reading/guide.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "changes/git/generated_attribute.hpp"
#include "galley/sandbox/parallel.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/reading/file_roles.hpp"

namespace galley::review {
namespace {

constexpr std::ptrdiff_t large_review_size = 20;
constexpr size_t least_repeat_files = 3;

/// The order is that of reading.
enum class ReadingStage : std::uint8_t { needs_care, ordinary, repeated, folded, git, output };

/// Only an edit of a file that the user already has may go unshown, since the agent chooses the
/// name and the header of a new one.
bool may_be_condensed(const Review& review, const changes::Change& change) {
  if (change.kind != changes::ChangeKind::modify || !change.may_be_accepted_unseen() ||
      !change.is_one_file() || !change.links.empty() ||
      change.output.removed + change.output.overwritten > 0 ||
      review.paths().layers().at(change.place.layer).is_detached)
    return false;
  const changes::FileChange& file = change.files.front();
  return file.before.mode == file.after.mode;
}

std::string fold_reason_of(const changes::Blobs& blobs, const changes::FileChange& file,
                           std::optional<bool> attribute) {
  if (attribute) return *attribute ? "generated, by .gitattributes" : "";
  if (is_lock_file(file.place.path)) return "lock file";
  if (has_generated_name(file.place.path)) return "generated, by its name";
  const bool has_header = has_generated_header(blobs.read_text(file.before)) &&
                          has_generated_header(blobs.read_text(file.after));
  return has_header ? "generated, by its header" : "";
}

using SitesByReplacement = std::map<Replacement, std::map<size_t, std::vector<size_t>>>;

std::vector<RepeatedEdit> repeats_among(const SitesByReplacement& found) {
  std::vector<RepeatedEdit> repeats;
  for (const auto& [replacement, files] : found) {
    if (files.size() < least_repeat_files) continue;
    RepeatedEdit& repeat = repeats.emplace_back();
    repeat.title = visible_line(to_utf8(replacement.title()));
    for (const auto& [change, hunks] : files) {
      repeat.sites.push_back({change, hunks});
    }
  }
  std::ranges::stable_sort(repeats, std::greater(),
                           [](const RepeatedEdit& repeat) { return repeat.sites.size(); });
  return repeats;
}

ReadingStage stage_of(const changes::Change& change, const ReadingPlan& plan, size_t position) {
  if (change.kind == changes::ChangeKind::git) return ReadingStage::git;
  if (!change.needs_review()) return ReadingStage::output;
  if (!change.may_be_accepted_unseen()) return ReadingStage::needs_care;
  if (plan.folded.contains(position)) return ReadingStage::folded;
  return plan.covered.contains(position) ? ReadingStage::repeated : ReadingStage::ordinary;
}

void sort_for_reading(ReadingPlan& plan, const std::vector<changes::Change>& listed) {
  std::vector<std::pair<ReadingStage, FileRole>> ranks;
  ranks.reserve(listed.size());
  for (const changes::Change& change : listed) {
    ranks.emplace_back(stage_of(change, plan, ranks.size()), role_of_file(change.place.path));
  }
  std::ranges::stable_sort(plan.order, {}, [&](size_t position) { return ranks[position]; });
  for (RepeatedEdit& repeat : plan.repeats) {
    std::ranges::stable_sort(repeat.sites, {},
                             [&](const RepeatSite& site) { return ranks[site.change].second; });
  }
}

}  // namespace

std::string RepeatedEdit::extent() const {
  size_t hunks = 0;
  for (const RepeatSite& site : sites) {
    hunks += site.hunks.size();
  }
  return fmt::format("{} in {}", count_of(hunks, "hunk"), count_of(sites.size(), "file"));
}

std::string draft_id_of(const Review& review) {
  return std::string(sandbox::name_of(sandbox::parent_of(review.blobs().folder().path())));
}

std::string state_key(const changes::Change& change) {
  return change.revision + (change.conflict ? to_string(change.conflict->current) + "!" : "");
}

std::vector<ReadingGuide::Facts> ReadingGuide::facts_of(
    const Review& review, const std::vector<changes::Change>& listed) {
  std::map<std::string, Facts> known = std::exchange(facts_, {});
  std::vector<Facts> all(listed.size());
  std::map<size_t, std::vector<size_t>> new_by_layer;
  for (size_t position = 0; position < listed.size(); ++position) {
    if (!may_be_condensed(review, listed[position])) continue;
    if (auto same = known.extract(state_key(listed[position]))) {
      all[position] = same.mapped();
      facts_.insert(std::move(same));
    } else if (changes::can_have_parts(review.blobs(), listed[position])) {
      // This reads the file, so it is asked only of a revision that is new.
      new_by_layer[listed[position].place.layer].push_back(position);
    }
  }
  for (const auto& [layer, positions] : new_by_layer) {
    std::vector<std::string> paths;
    for (const size_t position : positions) {
      paths.push_back(listed[position].place.path);
    }
    const auto attributes =
        changes::generated_attributes(review.paths().layers().at(layer).path, paths);
    sandbox::for_each_index(positions.size(), [&, &own = positions](size_t index) {
      const changes::Change& change = listed[own[index]];
      Facts& facts = all[own[index]];
      facts.fold_reason = fold_reason_of(review.blobs(), change.files.front(), attributes[index]);
      if (!facts.fold_reason.empty() || !change.needs.empty()) return;
      const std::vector<changes::Hunk> hunks = changes::hunks_of(review.blobs(), change);
      std::ranges::transform(hunks, std::back_inserter(facts.replacements), replacement_in);
      if (!hunks.empty()) facts.line_counts = changes::count_lines(hunks);
    });
    for (const size_t position : positions) {
      facts_[state_key(listed[position])] = all[position];
    }
  }
  return all;
}

std::optional<changes::LineCounts> ReadingGuide::line_counts_of(
    const changes::Change& change) const {
  const auto facts = facts_.find(state_key(change));
  return facts != facts_.end() ? facts->second.line_counts : std::nullopt;
}

ReadingPlan ReadingGuide::plan(const Review& review, const std::vector<changes::Change>& listed) {
  const auto count = std::ranges::count_if(listed, &changes::Change::needs_review);
  is_large_ = count >= (is_large_ ? 1 : large_review_size);
  ReadingPlan plan{.is_large = is_large_, .order = std::vector<size_t>(listed.size())};
  std::iota(plan.order.begin(), plan.order.end(), size_t{0});
  if (!is_large_) return plan;

  const std::vector<Facts> facts = facts_of(review, listed);
  SitesByReplacement found;
  for (size_t position = 0; position < listed.size(); ++position) {
    const auto& [fold_reason, replacements, line_counts] = facts[position];
    if (!fold_reason.empty()) plan.folded[position] = fold_reason;
    for (size_t hunk = 0; hunk < replacements.size(); ++hunk) {
      if (const auto& made = replacements[hunk]) found[*made][position].push_back(hunk);
    }
  }
  plan.repeats = repeats_among(found);
  std::map<size_t, size_t> repeated_hunks;
  for (const RepeatedEdit& repeat : plan.repeats) {
    for (const auto& [change, hunks] : repeat.sites) {
      repeated_hunks[change] += hunks.size();
      if (repeated_hunks[change] == facts[change].replacements.size()) plan.covered.insert(change);
    }
  }
  sort_for_reading(plan, listed);
  return plan;
}

}  // namespace galley::review
