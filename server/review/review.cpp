#include "review/review.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "review/change_text.hpp"
#include "review/edited_proposals.hpp"
#include "review/open_findings.hpp"
#include "review/outcome_text.hpp"
#include "review/report.hpp"

namespace galley::review {
namespace {

constexpr std::string_view undone_changes_wait =
    "Your tools still see what was undone, but the user's files lack it. Those files land only "
    "once the user accepts them, in every mode.";

}  // namespace

bool can_amend(const changes::Change& change, const changes::Blobs& blobs) {
  const auto file = change.as_one_file();
  if (!file || (change.conflict && change.kind == changes::ChangeKind::rename)) return false;
  const changes::Version& before = change.conflict ? change.conflict->current : file->before;
  return is_unicode_file(blobs, file->after) &&
         (!before.exists() || is_unicode_file(blobs, before));
}

std::vector<changes::Change> Review::listed_changes() {
  std::vector<changes::Change> listed = changes();
  std::erase_if(listed, [](const changes::Change& change) { return change.is_cache; });
  return listed;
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

std::optional<changes::Reversal> LocalReview::next_to_redo(changes::Reversals& reversals) const {
  const std::string session = conversation_.session_id();
  return read_only_reason_.empty() ? reversals.next_to_redo(session)
                                   : reversals.next_without_files(session);
}

bool LocalReview::can_redo(store::Database& database) const {
  changes::Reversals reversals(database, workspace_.draft_id());
  return next_to_redo(reversals).has_value();
}

bool LocalReview::can_restore(store::Database& database) const {
  return read_only_reason_.empty() &&
         changes::Reversals(database, workspace_.draft_id()).has_rejections();
}

std::uint64_t LocalReview::revision() {
  const auto locked = workspace_.lock();
  return locked.draft().revision() + locked.draft().buffers().revision();
}

void LocalReview::unpin_taken_back(changes::Draft& draft) {
  changes::Reversals& reversals = draft.reverser().reversals();
  conversation_.unpin_if([&](std::int64_t id) { return reversals.is_taken_back(id); });
}

// The methods below tell the model before they unlock, so that no call sees the new files
// unexplained.

std::vector<changes::Outcome> LocalReview::decide(const std::vector<changes::Decision>& decisions) {
  const workspace::LockedWorkspace locked = lock_for_writing();
  std::vector<changes::Outcome> outcomes = locked.draft().decide(decisions, batch_);
  locked.draft().after_landing([&] {
    for (const changes::Outcome& outcome : outcomes) {
      report_to_model(conversation_, outcome, blobs(), paths());
      has_notes_ = has_notes_ || count_notes(outcome.decision) > 0;
    }
    if (std::string summary = summary_of(outcomes, paths()); !summary.empty())
      conversation_.add(conversation::Noticed{std::move(summary)});
  });
  return outcomes;
}

changes::Undone LocalReview::undo(bool skips_conflicts) {
  try {
    if (read_only_reason_.empty() && workspace_.can_undo()) workspace_.prepare();
  } catch (const std::exception& failure) {
    // A mirror that cannot be copied must not keep the user from their old files.
    workspace_.lock().draft().notices().add(
        store::Reader::user,
        fmt::format("What is undone cannot wait in the draft, so only a redo brings it back: {}",
                    failure.what()));
  }
  const workspace::LockedWorkspace locked = lock_for_writing();
  changes::Undone undone = locked.draft().reverser().undo(skips_conflicts);
  if (!undone.found_landing || undone.was_interrupted) return undone;
  locked.draft().after_landing([&] {
    const std::string summary = summary_of(undone, paths());
    conversation_.tell_model(fmt::format("The user ran undo, and was told: {}\n{}", summary,
                                         undone.is_in_review ? undone_changes_wait : ""));
    conversation_.add(conversation::PinnedNote{.text = "The user ran undo. " + summary,
                                               .reversal = undone.reversal});
    conversation_.add(conversation::Noticed{summary});
  });
  return undone;
}

changes::Redone LocalReview::redo(bool skips_conflicts) {
  // A mirror is copied only if there is something to do.
  const auto first = next_to_redo(workspace_.lock().draft().reverser().reversals());
  if (!first && !read_only_reason_.empty()) throw Error("{}", read_only_reason_);
  if (!first) return {};
  const bool is_rewind = first->kind == changes::ReversalKind::rewind;
  std::unique_lock between_turns(conversation_.prompt_mutex(), std::defer_lock);
  if (is_rewind && !between_turns.try_lock())
    throw Error("A rewind cannot be taken back during a turn. Stop the turn, or wait for it.");
  if (read_only_reason_.empty()) workspace_.prepare();

  const workspace::LockedWorkspace locked = workspace_.lock();
  changes::Reverser& reverser = locked.draft().reverser();
  if (next_to_redo(reverser.reversals()).value_or(changes::Reversal()).id != first->id)
    throw Error("The draft has changed meanwhile. Try again.");
  changes::Redone redone =
      reverser.redo(*first, skips_conflicts, [&] { conversation_.redo_rewind(first->id); });
  locked.draft().after_landing([&] {
    const std::string summary = summary_of(redone, paths());
    conversation_.tell_model("The user ran redo, and was told: " + summary);
    unpin_taken_back(locked.draft());
    // A front end replays the conversation after a rewind, and would show the summary twice.
    if (!is_rewind) conversation_.add(conversation::Noticed{summary});
  });
  return redone;
}

changes::Restored LocalReview::restore(const std::vector<std::string>& paths) {
  const bool has_rejections = lock_for_writing().draft().reverser().reversals().has_rejections();
  if (has_rejections) workspace_.prepare();
  const workspace::LockedWorkspace locked = lock_for_writing();
  std::vector<std::string> absolute;
  for (const std::string& path : paths) {
    const std::filesystem::path root = workspace_.jail().roots().front();
    std::string normal = (root / path).lexically_normal();
    if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
    absolute.push_back(std::move(normal));
  }
  changes::Restored restored = locked.draft().reverser().restore(absolute);
  if (restored.files.empty()) return restored;
  locked.draft().after_landing([&] {
    const std::string summary = summary_of(restored, this->paths());
    conversation_.tell_model("The user restored what they had rejected, and was told: " + summary);
    unpin_taken_back(locked.draft());
    conversation_.add(conversation::Noticed{summary});
  });
  return restored;
}

void LocalReview::amend(const changes::Change& change, std::string_view text) {
  const workspace::LockedWorkspace locked = lock_for_writing();
  const std::string name = paths().display(change.place);
  if (std::ranges::count(locked.draft().changes_with_unsaved(), shown_revision(change),
                         shown_revision) == 0)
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

void LocalReview::edit_note(const std::string& id, std::string_view text) {
  const auto is_it = [&](const conversation::UnsentNote& each) { return each.note.id == id; };
  if (std::ranges::none_of(conversation_.read(&conversation::History::editable_notes), is_it))
    throw Error("That note has been sent to the model, or removed.");
  conversation_.add(conversation::ReviewNoteEdited{id, std::string(trim(text))});
}

std::vector<tools::Finding> LocalReview::findings() {
  return open_findings(workspace_, conversation_);
}

void LocalReview::dismiss_finding(size_t number) {
  if (number == 0 || number > conversation_.read(&conversation::History::findings).size())
    throw Error("The last review has no finding {}.", number);
  conversation_.add(conversation::FindingClosed{number});
}

}  // namespace galley::review
