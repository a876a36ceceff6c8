#include "changes/reversal/reopening.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/diff/merge.hpp"
#include "changes/git/git_merge.hpp"
#include "changes/reversal/kept_files.hpp"
#include "changes/tracking/view_writer.hpp"

namespace galley::changes {
namespace {

/// Output comes back with this time, since the sources may have changed, and a build must not take
/// it for up to date. Zip files cannot hold an earlier year.
constexpr Time returned_output_time =
    std::chrono::sys_days(std::chrono::year(1980) / std::chrono::January / 2);

bool is_occupied(const Tree& view, const Place& place, const Version& wanted) {
  return !wanted.is_folder() && !view.list(place.path).empty();
}

std::optional<Version> merge_at(const DraftParts& draft, const Place& place, const Version& base,
                                const Version& proposed, const Version& current) {
  if (!is_in_git_data(draft.backend, place)) return merge(draft.blobs(), base, proposed, current);
  // Another session's commit may need an object.
  if (is_object_data(place.path) && current.exists()) return current;
  return merge_git_data(
      {draft.blobs(), place.path, draft.backend.real(place.layer), draft.backend.view(place.layer)},
      base, proposed, current);
}

/// A repository's refs and index must not part ways, so one conflict keeps all its data as it is.
std::set<Place> stuck_repositories(const DraftParts& draft,
                                   const std::map<Place, PendingChange>& changes) {
  std::set<Place> stuck;
  for (const auto& [place, change] : changes) {
    if (!is_in_git_data(draft.backend, place) ||
        (change.base.blob.empty() && change.proposed.blob.empty()))
      continue;
    const Version current = draft.blobs().capture(draft.backend.view(place.layer), place.path);
    if (!merge_at(draft, place, change.base, change.proposed, current))
      stuck.insert(draft.shown_place(place));
  }
  return stuck;
}

bool has_at_or_below(const auto& places, const Place& top) {
  return places.contains(top) || !below(places, top).empty();
}

/// Drops the output that an undo brought back, unless a command has added to it since.
void forget_returned_output(const DraftParts& draft, const Steps& steps) {
  const auto is_as_returned = [&](const Place& place) {
    const sandbox::Stat stat = draft.backend.view(place.layer).stat(place.path);
    return stat.kind != Kind::file || stat.modified == returned_output_time;
  };
  std::vector<Place> tops;
  for (const auto& [place, entry] : draft.tracker.entries()) {
    if (entry.role == Role::output && has_at_or_below(steps, place) &&
        std::ranges::all_of(output_below(draft.backend, place), is_as_returned))
      tops.push_back(place);
  }
  for (const Place& top : tops) {
    draft.tracker.forget(top);
  }
}

}  // namespace

void Reopening::add_undone(const Steps& steps) {
  for (const auto& [place, step] : steps) {
    // An undo leaves git's objects where they are.
    const bool is_object = step.role == Role::git && is_object_data(place.path);
    if (!is_object && step.before != step.after) items_[place] = undone_item(place, step);
  }
}

Reopening::Item Reopening::undone_item(const Place& place, const Step& step) const {
  if (step.role == Role::output) return {{step.before, step.after, Role::output}, false, true};
  if (step.role == Role::git) {
    const Entry* entry = draft_.entry_at(place);
    return {{step.before, entry != nullptr ? entry->proposed : step.after, Role::git}};
  }
  const bool is_on_buffer = draft_.storage.lander().buffers().has(place) && step.after.is_file();
  PendingChange shown{step.after, step.after};
  if (const Entry* entry = draft_.entry_at(place)) {
    shown = {entry->base, entry->proposed};
    for (const Change& change : list_changes({{place, *entry}})) {
      shown.base = kept_file(draft_.blobs(), change, change.files.front()).base;
    }
  } else if (is_on_buffer) {
    // The undo has gone to the buffer, so the disk is as it was.
    shown.base = shown.proposed =
        draft_.blobs().capture(draft_.backend.real(place.layer), place.path);
  }
  const auto base = merge(draft_.blobs(), step.after, step.before, shown.base);
  return {{base.value_or(step.before), shown.proposed}, is_on_buffer};
}

void Reopening::add(const KeptFiles& files) {
  for (const auto& [place, file] : files) {
    if (file.role == Role::output) {
      items_.try_emplace(place, Item{file});
    } else if (file.role == Role::git) {
      items_.try_emplace(place, Item{file});
      restored_repositories_.insert(draft_.shown_place(place));
    } else {
      add_file(place, file);
    }
  }
}

void Reopening::add_file(const Place& place, const KeptFile& file) {
  const Entry* entry = draft_.entry_at(place);
  if (!items_.contains(place) &&
      (entry == nullptr || !(entry->is_changed() || entry->beneath_buffer))) {
    items_[place] = {file};
    return;
  }
  if (!items_.contains(place)) {
    const Change* change = change_at(place);
    const FileChange current{place, entry->base, entry->proposed};
    items_[place] = {change != nullptr ? kept_file(draft_.blobs(), *change, current)
                                       : KeptFile{entry->base, entry->proposed},
                     entry->beneath_buffer.has_value()};
  }
  Item& item = items_.at(place);
  if (const auto merged = merge_at(draft_, place, file.base, file.proposed, item.proposed)) {
    item.proposed = *merged;
    return;
  }
  if (item.base != item.proposed) {
    displaced_.push_back({{place, item}});
    const Place shown = draft_.shown_place(place);
    if (std::ranges::count(displaced_places_, shown) == 0) displaced_places_.push_back(shown);
  }
  item = {file};
}

const Change* Reopening::change_at(const Place& place) {
  if (changes_.empty()) {
    changes_ = list_changes(draft_.tracker.entries());
    for (const Change& change : changes_) {
      for (const FileChange& file : change.files) {
        change_by_place_[file.place] = &change;
      }
    }
  }
  return change_by_place_[place];
}

/// A mix of two builds is worse than either, so the draft's newer output leaves whole.
void Reopening::displace_output() {
  std::set<Place> incoming;
  for (const auto& [place, item] : items_) {
    if (item.role == Role::output && !item.gives_way) incoming.insert(place);
  }
  if (incoming.empty()) return;
  OutputKeeper keeper(draft_);
  for (const Change& change : list_changes(draft_.tracker.entries())) {
    std::vector<Place> tops = change.needs_review() ? std::vector<Place>() : places_of(change);
    std::erase_if(tops, [&](const Place& top) { return !has_at_or_below(incoming, top); });
    if (KeptFiles files = keeper.keep(tops); !files.empty()) {
      displaced_.push_back(std::move(files));
      displaced_places_.push_back(change.place);
    }
    displaced_output_.insert(displaced_output_.end(), tops.begin(), tops.end());
  }
}

/// Two histories cannot be mixed either.
void Reopening::displace_git_data() {
  for (const Change& change : list_git_changes(draft_.tracker.entries())) {
    if (!restored_repositories_.contains(change.place)) continue;
    KeptFiles& files = displaced_.emplace_back();
    displaced_places_.push_back(change.place);
    for (const FileChange& file : change.files) {
      files[file.place] = kept_file(draft_.blobs(), change, file);
      if (!is_object_data(file.place.path))
        items_.try_emplace(file.place, Item{{file.before, file.before, Role::git}});
    }
  }
}

std::vector<Conflict> Reopening::apply() {
  displace_output();
  displace_git_data();
  draft_.storage.reversals().add_all({.batch = random_id(), .is_displaced = true}, displaced_);
  for (const Place& top : displaced_output_) {
    draft_.tracker.forget(top);
  }
  draft_.tracker.sync();
  std::vector<Conflict> conflicts;
  in_writing_order(items_, [&](const Place& place, const Item& item) {
    try {
      put(place, item);
    } catch (const std::system_error& failure) {
      conflicts.push_back({place, failure.what()});
    }
  });
  draft_.tracker.sync();
  bool has_buffers = false;
  for (const auto& [place, item] : items_) {
    if (!item.is_on_buffer || draft_.entry_at(place) == nullptr) continue;
    draft_.tracker.base_on_buffer(place, item.base);
    has_buffers = true;
  }
  if (has_buffers) draft_.tracker.sync();
  return conflicts;
}

void Reopening::put(const Place& place, const Item& item) const {
  if (draft_.backend.layers().at(place.layer).is_missing)
    throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory),
                            "its folder is gone");
  const Tree& view = draft_.backend.view(place.layer);
  // A folder to delete stays if it holds other files by now.
  if (!item.proposed.exists() && is_occupied(view, place, item.proposed)) return;
  if (item.role != Role::output) {
    const Version base = item.is_on_buffer
                             ? draft_.blobs().capture(draft_.backend.real(place.layer), place.path)
                             : item.base;
    draft_.tracker.reopen(place, base, item.proposed);
    return;
  }
  if (item.gives_way && draft_.blobs().capture(view, place.path) != item.base) return;
  put_in_view(draft_.blobs(), view, place.path, item.proposed);
  if (item.proposed.is_file()) view.set_modified(place.path, returned_output_time);
}

void settle_redone(const DraftParts& draft, const Steps& steps) {
  for (const auto& [place, step] : steps | std::views::reverse) {
    const Entry* entry = draft.entry_at(place);
    if (entry == nullptr) continue;
    draft.tracker.note_landed(place);
    if (step.role == Role::git) {
      draft.tracker.propose(place, step.after, Version(entry->proposed));
      continue;
    }
    const auto with_step = [&](const Version& version) {
      return merge(draft.blobs(), step.before, step.after, version);
    };
    const Version base = with_step(entry->base).value_or(step.after);
    const Version proposed = with_step(entry->proposed).value_or(entry->proposed);
    const bool is_on_buffer = base.is_file() && draft.storage.lander().buffers().has(place);
    if (base == proposed && !is_on_buffer) {
      draft.tracker.release(place);
      continue;
    }
    draft.tracker.propose(place, base, proposed);
    if (is_on_buffer) draft.tracker.base_on_buffer(place, base);
  }
  forget_returned_output(draft, steps);
  draft.tracker.sync();
}

std::vector<Conflict> merge_into_view(const DraftParts& draft,
                                      const std::map<Place, PendingChange>& changes) {
  std::vector<Conflict> conflicts;
  const std::set<Place> stuck = stuck_repositories(draft, changes);
  conflicts.reserve(stuck.size());
  for (const Place& repository : stuck) {
    conflicts.push_back({repository, "later commits build on it"});
  }
  in_writing_order(changes, [&](const Place& place, const PendingChange& change) {
    if (!stuck.empty() && stuck.contains(draft.shown_place(place))) return;
    const Tree& view = draft.backend.view(place.layer);
    const Version current = draft.blobs().capture(view, place.path);
    const auto merged = merge_at(draft, place, change.base, change.proposed, current);
    if (merged == current) return;
    if (merged && !is_occupied(view, place, *merged)) {
      put_in_view(draft.blobs(), view, place.path, *merged);
      if (!merged->blob.empty() && !is_in_git_data(draft.backend, place))
        draft.tracker.pin(place, false);
    } else if (!change.base.blob.empty() || !change.proposed.blob.empty()) {
      conflicts.push_back(
          {draft.shown_place(place), "it has been changed since, in the same lines"});
    }
  });
  draft.tracker.sync();
  return conflicts;
}

std::vector<Conflict> take_out_of_view(const DraftParts& draft,
                                       std::map<Place, PendingChange> changes) {
  for (auto& [place, change] : changes) {
    std::swap(change.base, change.proposed);
  }
  return merge_into_view(draft, changes);
}

}  // namespace galley::changes
