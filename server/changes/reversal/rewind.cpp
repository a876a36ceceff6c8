#include "changes/reversal/rewind.hpp"

#include <algorithm>

#include "changes/diff/merge.hpp"
#include "changes/git/git_data.hpp"
#include "changes/git/git_merge.hpp"
#include "changes/reversal/reopening.hpp"

namespace galley::changes {
namespace {

bool has_content(const Version& before, const Version& after) {
  return !before.blob.empty() || !after.blob.empty();
}

bool has_landing(const CheckpointRange& range, std::int64_t landing) {
  return landing > range.start.last_landing && landing <= range.end.last_landing;
}

}  // namespace

RewindPreview Rewind::preview() const {
  RewindPreview preview;
  std::map<Place, FileChange> files;
  for (const auto& [start, end] : ranges_) {
    for (const std::int64_t landing :
         draft_.storage.journal().between(start.last_landing, end.last_landing)) {
      preview_landing(landing, files, preview);
    }
    std::map<Place, PendingChange> differing = only_in(start, end);
    differing.merge(only_in(end, start));
    for (const auto& [place, change] : differing) {
      if (has_content(change.base, change.proposed))
        preview.in_draft.insert(draft_.shown_place(place));
    }
    preview.is_incomplete = start.last_landing < draft_.storage.journal().last_forgotten();
  }
  for (auto& [place, file] : files) {
    if (file.before != file.after) preview.files.push_back(std::move(file));
  }
  return preview;
}

void Rewind::preview_landing(std::int64_t landing, std::map<Place, FileChange>& files,
                             RewindPreview& preview) const {
  const Blobs& blobs = draft_.blobs();
  for (const auto& [place, step] : draft_.storage.journal().steps_of(landing)) {
    if (!has_content(step.before, step.after)) continue;
    if (step.role == Role::output) ++preview.ignored_files;
    if (step.role == Role::git && !is_object_data(place.path) &&
        !preview.git_data.contains(place)) {
      const ReadOnlyTree& real = draft_.backend.real(place.layer);
      preview.git_data[place] =
          same_git_data({blobs, place.path, real}, step.after, blobs.capture(real, place.path));
    }
    if (step.role == Role::git || step.role == Role::output) continue;
    if (draft_.storage.lander().buffers().has(place)) preview.unsaved.insert(place);
    if (!files.contains(place)) {
      const Version current = blobs.capture(draft_.backend.real(place.layer), place.path);
      files[place] = {place, current, current};
    }
    Version& result = files[place].after;
    const auto merged = merge(blobs, step.after, step.before, result);
    if (!merged) preview.conflicting.insert(place);
    result = merged.value_or(result);
  }
}

std::vector<Place> Rewind::output() const {
  std::vector<Place> places;
  for (const auto& [place, entry] : draft_.tracker.entries()) {
    const auto has_made_it = [&](const CheckpointRange& range) {
      return entry.since >= range.start.time && entry.since < range.end.time;
    };
    if (entry.role == Role::output && std::ranges::any_of(ranges_, has_made_it))
      places.push_back(place);
  }
  return places;
}

std::vector<Conflict> Rewind::run(std::int64_t reversal) && {
  for (const Place& place : output()) {
    draft_.tracker.forget(place);
  }
  draft_.tracker.sync();
  for (const CheckpointRange& range : ranges_) {
    take_back(range, reversal);
  }
  const auto conflicts = std::views::values(conflicts_);
  return {conflicts.begin(), conflicts.end()};
}

void Rewind::take_back(const CheckpointRange& range, std::int64_t reversal) {
  const auto& [start, end] = range;
  note(take_out_of_view(draft_, only_in(end, start)));
  StepReplay replay(draft_.storage, reversal, true);
  for (const std::int64_t landing :
       draft_.storage.journal().between(start.last_landing, end.last_landing)) {
    replay.undo(landing);
  }
  note(replay.result().conflicts);
  draft_.tracker.sync();
  drop_reopened_work(range);
  keep_earlier_work(range);
  note(merge_into_view(draft_, only_in(start, end)));
}

/// An undo outside the ranges may have put this range's landings back in the review.
void Rewind::drop_reopened_work(const CheckpointRange& range) {
  Journal& journal = draft_.storage.journal();
  for (const Reversal& undo : draft_.storage.reversals().undos_between(range.end.time, now())) {
    const auto has_undo = [&](const CheckpointRange& other) {
      return undo.time >= other.start.time && undo.time <= other.end.time;
    };
    if (std::ranges::any_of(ranges_, has_undo)) continue;
    const std::vector<std::int64_t> landings = journal.undone_by(undo.id);
    for (const std::int64_t landing : landings | std::views::reverse) {
      if (!has_landing(range, landing)) continue;
      std::map<Place, PendingChange> changes;
      for (const auto& [place, step] : journal.steps_undone_by(undo.id, landing)) {
        const Entry* entry = draft_.entry_at(place);
        if (entry != nullptr && entry->needs_answer) changes[place] = {step.before, step.after};
      }
      note(take_out_of_view(draft_, changes));
    }
  }
}

/// An undo in the range may have reopened work that is not being rewound. That has just left the
/// draft with the range's own changes, and would otherwise be in neither the draft nor the files.
void Rewind::keep_earlier_work(const CheckpointRange& range) {
  Journal& journal = draft_.storage.journal();
  for (const Reversal& undo :
       draft_.storage.reversals().undos_between(range.start.time, range.end.time)) {
    for (const std::int64_t landing : journal.ever_undone_by(undo.id)) {
      if (std::ranges::any_of(ranges_,
                              [&](const auto& other) { return has_landing(other, landing); }))
        continue;
      KeptFiles files;
      for (const auto& [place, step] : journal.steps_undone_by(undo.id, landing, true)) {
        if (step.role != Role::output) files[place] = {step.before, step.after};
      }
      Reopening reopening(draft_);
      reopening.add(files);
      note(reopening.apply());
    }
  }
}

void Rewind::note(const std::vector<Conflict>& conflicts) {
  for (const Conflict& conflict : conflicts) {
    conflicts_.try_emplace(conflict.place, conflict);
  }
}

}  // namespace galley::changes
