#include "review/review.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "review/change_text.hpp"
#include "review/report.hpp"

namespace galley::review {
namespace {

bool has_conflict_markers(std::string_view text) {
  return std::ranges::any_of(split_lines(text), [](std::string_view line) {
    return without_ending(line) == "<<<<<<< your file" ||
           without_ending(line) == ">>>>>>> the draft";
  });
}

}  // namespace

bool can_amend(const changes::Change& change, const changes::Blobs& blobs) {
  if (change.files.size() != 1 || !change.needs_review()) return false;
  const changes::FileChange& file = change.files.front();
  const changes::Version& before = change.conflict ? change.conflict->current : file.before;
  return is_unicode_file(blobs, file.after) && (!before.exists() || is_unicode_file(blobs, before));
}

LocalReview::LocalReview(workspace::Workspace& workspace, conversation::Conversation& conversation,
                         std::string read_only_reason)
    : workspace_(workspace),
      conversation_(conversation),
      read_only_reason_(std::move(read_only_reason)),
      batch_(random_id()) {}

workspace::LockedWorkspace LocalReview::lock_for_writing() {
  if (!read_only_reason_.empty()) throw Error("{}", read_only_reason_);
  return workspace_.lock();
}

void LocalReview::sync() {
  lock_for_writing().draft().sync();
}

// These three tell the model before they unlock, so that no call sees the new files unexplained.

std::vector<changes::Outcome> LocalReview::decide(const std::vector<changes::Decision>& decisions) {
  const workspace::LockedWorkspace locked = lock_for_writing();
  std::vector<changes::Outcome> outcomes = locked.draft().decide(decisions, batch_);
  for (const changes::Outcome& outcome : outcomes) {
    report_to_model(conversation_, outcome, blobs(), paths());
    has_notes_ = has_notes_ || count_notes(outcome.decision) > 0;
  }
  if (std::string summary = summary_of(outcomes, paths()); !summary.empty())
    conversation_.add(conversation::Noticed{std::move(summary)});
  return outcomes;
}

changes::Undone LocalReview::undo(bool skips_conflicts) {
  const workspace::LockedWorkspace locked = lock_for_writing();
  changes::Undone undone = locked.draft().undo(skips_conflicts);
  if (!undone.found_landing) return undone;
  const std::string summary = summary_of(undone, paths());
  conversation_.tell_model("The user ran undo, and was told: " + summary);
  conversation_.add(conversation::PinnedNote{.text = "The user ran undo. " + summary});
  conversation_.add(conversation::Noticed{summary});
  return undone;
}

void LocalReview::amend(const changes::Change& change, std::string_view text) {
  const workspace::LockedWorkspace locked = lock_for_writing();
  const std::string name = paths().display(change.place);
  if (std::ranges::count(locked.draft().changes(), change.revision, &changes::Change::revision) ==
      0)
    throw Error("Your edit was not taken: {}.", outdated_change);
  if (!can_amend(change, blobs()))
    throw Error("The change to {} is not one of UTF-8 or UTF-16 text, so it cannot be edited.",
                name);
  if (text.size() > changes::text_limit) throw Error("The text is larger than 16 MiB.");
  if (change.conflict && has_conflict_markers(text))
    throw Error("{} still has conflict markers. Keep the lines that you want, without them.", name);
  locked.draft().amend(change, text);
  conversation_.tell_model_once(fmt::format(
      "The user has edited your change to {}. Read it again, and keep their edit.", name));
}

}  // namespace galley::review
