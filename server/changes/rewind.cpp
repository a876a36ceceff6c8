#include "changes/rewind.hpp"

#include "changes/diff/merge.hpp"
#include "changes/git/git_data.hpp"
#include "changes/tracking/view_writer.hpp"

namespace galley::changes {
namespace {

/// The changes of `checkpoint` that `other` does not have in the same form.
std::map<Place, PendingChange> only_in(const Checkpoint& checkpoint, const Checkpoint& other) {
  std::map<Place, PendingChange> changes = checkpoint.changes;
  std::erase_if(changes, [&](const auto& change) {
    const auto same = other.changes.find(change.first);
    return same != other.changes.end() && same->second == change.second;
  });
  return changes;
}

bool has_content(const Version& before, const Version& after) {
  return !before.blob.empty() || !after.blob.empty();
}

}  // namespace

RewindPreview Rewind::preview() const {
  RewindPreview preview;
  std::map<Place, FileChange> files;
  for (const auto& [start, end] : ranges_) {
    for (const std::int64_t landing :
         storage_.journal().between(start.last_landing, end.last_landing)) {
      preview_landing(landing, files, preview);
    }
    std::map<Place, PendingChange> differing = only_in(start, end);
    differing.merge(only_in(end, start));
    for (const auto& [place, change] : differing) {
      if (has_content(change.base, change.proposed)) preview.in_draft.insert(place);
    }
    preview.is_incomplete = start.last_landing < storage_.journal().last_forgotten();
  }
  for (auto& [place, file] : files) {
    if (file.before != file.after) preview.files.push_back(std::move(file));
  }
  return preview;
}

void Rewind::preview_landing(std::int64_t landing, std::map<Place, FileChange>& files,
                             RewindPreview& preview) const {
  const Blobs& blobs = storage_.blobs();
  for (const auto& [place, step] : storage_.journal().steps_of(landing)) {
    if (!has_content(step.before, step.after)) continue;
    if (step.role == Role::output) ++preview.ignored_files;
    if (step.role == Role::git && !is_object_data(place.path) &&
        !preview.git_data.contains(place)) {
      preview.git_data[place] = same_git_data(
          blobs, place.path, step.after, blobs.capture(backend_.real(place.layer), place.path));
    }
    if (step.role == Role::git || step.role == Role::output) continue;
    if (storage_.lander().buffers().has(place)) preview.unsaved.insert(place);
    if (!files.contains(place)) {
      const Version current = blobs.capture(backend_.real(place.layer), place.path);
      files[place] = {place, current, current};
    }
    Version& result = files[place].after;
    const auto merged = merge(blobs, step.after, step.before, result);
    if (!merged) preview.conflicting.insert(place);
    result = merged.value_or(result);
  }
}

std::vector<Conflict> Rewind::run() && {
  for (const CheckpointRange& range : ranges_) {
    take_back(range);
  }
  const auto conflicts = std::views::values(conflicts_);
  return {conflicts.begin(), conflicts.end()};
}

void Rewind::take_back(const CheckpointRange& range) {
  const auto& [start, end] = range;
  drop_output(range);
  std::map<Place, PendingChange> reversed = only_in(end, start);
  for (auto& [place, change] : reversed) {
    std::swap(change.base, change.proposed);
  }
  apply(reversed);
  const auto landings = storage_.journal().between(start.last_landing, end.last_landing);
  for (Conflict& conflict : undo_landings(storage_, landings, true).conflicts) {
    conflicts_.try_emplace(conflict.place, conflict);
  }
  tracker_.sync();
  apply(only_in(start, end));
}

void Rewind::drop_output(const CheckpointRange& range) {
  std::vector<Place> places;
  for (const auto& [place, entry] : tracker_.entries()) {
    if (entry.role == Role::output && entry.since >= range.start.time &&
        entry.since < range.end.time)
      places.push_back(place);
  }
  for (const Place& place : places) {
    tracker_.forget(place);
  }
  tracker_.sync();
}

/// Removals go first and from the bottom, so that a file can take a folder's place.
void Rewind::apply(const std::map<Place, PendingChange>& changes) {
  for (const auto& [place, change] : changes | std::views::reverse) {
    if (!change.proposed.exists()) apply(place, change);
  }
  for (const auto& [place, change] : changes) {
    if (change.proposed.exists()) apply(place, change);
  }
  tracker_.sync();
}

void Rewind::apply(const Place& place, const PendingChange& change) {
  const Tree& view = backend_.view(place.layer);
  const Version current = storage_.blobs().capture(view, place.path);
  const auto merged = merge(storage_.blobs(), change.base, change.proposed, current);
  if (merged == current) return;
  const bool is_occupied =
      current.is_folder() && merged && !merged->is_folder() && !view.list(place.path).empty();
  if (merged && !is_occupied) {
    put_in_view(storage_.blobs(), view, place.path, *merged);
    if (!merged->blob.empty()) tracker_.pin(place, false);
  } else if (has_content(change.base, change.proposed)) {
    conflicts_.try_emplace(place, Conflict{place, "it has been changed since, in the same lines"});
  }
}

}  // namespace galley::changes
