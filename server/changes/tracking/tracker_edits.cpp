// The part of `Tracker` through which decisions and the file tools change the entries.
#include <algorithm>
#include <functional>
#include <system_error>
#include <utility>

#include "changes/tracking/hard_links.hpp"
#include "changes/tracking/tracker.hpp"
#include "changes/tracking/view_writer.hpp"

namespace galley::changes {
namespace {

/// Returns false if `update` has refused to replace what a command has just written.
bool unless_written(const std::function<void()>& update) {
  try {
    update();
    return true;
  } catch (const std::system_error& failure) {
    if (failure.code().value() != EBUSY) throw;
    return false;
  }
}

}  // namespace

void Tracker::propose(const Place& place, const Version& base, const Version& proposed) {
  note_edit();
  for (const Place& name : names_of(place)) {
    rebaser_.absorbed().forget(name);
    entries_.at(name).view = {backend_.view(name.layer).stat(name.path)};
    rebaser_.propose(name, base, proposed);
  }
}

void Tracker::propose_unless_written(const Place& place, const Version& base,
                                     const Version& proposed) {
  if (!writers_.may_be_writing()) return propose(place, base, proposed);
  note_edit();
  for (const Place& name : names_of(place)) {
    rebaser_.absorbed().forget(name);
    const auto seen = live_view_.stat_if_unwritten(name);
    entries_.at(name).base = base;
    if (!seen) continue;
    entries_.at(name).view = {*seen};
    unless_written([&] { rebaser_.propose(name, base, proposed); });
  }
}

void Tracker::reopen(const Place& place, const Version& base, const Version& proposed) {
  note_edit();
  rebaser_.absorbed().forget(place);
  rebaser_.reopen(place, base, proposed, Rebaser::Overwrite::anything);
}

void Tracker::adopt(const Place& place, const Record& record) {
  note_edit();
  entries_[place] = Entry{record};
}

void Tracker::require_answer(const Place& place) {
  note_edit();
  entries_.at(place).needs_answer = true;
}

void Tracker::note_unsaved_lines(const Place& place, std::optional<Version> version) {
  note_edit();
  entries_.at(place).with_unsaved_lines = std::move(version);
}

bool Tracker::has_changed_since_sync(const Place& place) const {
  const Entry& entry = entries_.at(place);
  if (entry.role == Role::output || !entry.proposed.is_file()) return false;
  CachedStat view = entry.view;
  update_cached(blobs_, backend_.view(place.layer), place.path, view);
  return as_proposal(view.version, entry.base) != entry.proposed;
}

void Tracker::base_on_buffer(const Place& place, const Version& base) {
  note_edit();
  Entry& entry = entries_.at(place);
  entry.base = base;
  entry.beneath_buffer = entry.real.version;
}

bool Tracker::base_on_disk(const std::function<bool(const Place&)>& should_move) {
  bool has_moved = false;
  for (auto& [place, entry] : entries_) {
    if (!entry.beneath_buffer || !should_move(place)) continue;
    note_edit();
    entry.beneath_buffer.reset();
    has_moved = true;
  }
  return has_moved;
}

void Tracker::resolve(const Place& place, const Version& proposed) {
  Entry& entry = entries_.at(place);
  entry.raced = entry.torn = false;
  user_files_.history().forget(place);
  propose(place, Version(entry.current()), proposed);
}

void Tracker::pin(const Place& place, bool by_command) {
  ++generation_;
  scope_.add(place);
  user_files_.history().note_reads();
  if (!by_command) discovery_.begin(last_sync_, now());
  Entry& entry = discovery_.require_entry(place, by_command);
  entry.pinned = true;
  entry.by_command = by_command;
  if (by_command) return;
  // Otherwise the next sync would attribute this edit to a running command.
  const bool needed_answer = entry.needs_answer;
  rebaser_.observe(place, entry,
                   user_files_.is_started() ? std::optional(last_sync_) : std::nullopt);
  entry.needs_answer = needed_answer && entry.is_changed();
  entry.torn = false;
  rebaser_.note_finished(place);
}

void Tracker::note_landed(const Place& place) {
  note_edit();
  user_files_.note_landed(place);
  // Output stays while a command uses it, and its own landing must not count as the user's build.
  const auto entry = entries_.find(place);
  if (entry != entries_.end() && entry->second.role == Role::output) {
    entry->second.since = now();
    entry->second.base.kind = backend_.real(place.layer).stat(place.path).kind;
  }
}

bool Tracker::release(const Place& place) {
  note_edit();
  rebaser_.absorbed().forget(place);
  const auto entry = entries_.find(place);
  const bool may_be_written =
      entry != entries_.end() && (entry->second.proposed.is_file() || writers_.may_be_writing());
  const auto seen = may_be_written ? live_view_.stat_if_unwritten(place)
                                   : backend_.view(place.layer).stat(place.path);
  bool is_released = false;
  if (seen && unless_written([&] { is_released = rebaser_.release(place, *seen); }))
    return is_released;
  // A running command has written the file during its landing, which is a new change.
  if (entry != entries_.end()) entry->second.base = entry->second.proposed;
  return false;
}

/// A decision on one name of a file holds for its hard links too.
std::vector<Place> Tracker::names_of(const Place& place) const {
  std::vector<Place> names = linked_places(entries_, place);
  names.push_back(place);
  return names;
}

void Tracker::forget(const Place& place) {
  note_edit();
  for (const Place& name : names_of(place)) {
    forget_name(name);
  }
}

void Tracker::forget_name(const Place& place) {
  if (writers_.may_be_writing()) rebaser_.note_dropped(place);
  rebaser_.absorbed().forget(place);
  const auto children = below(entries_, place);
  if (!live_view_.must_copy(place)) {
    backend_.release_all(place);
    entries_.erase(children.begin(), children.end());
    entries_.erase(place);
    return;
  }
  const auto entry = entries_.find(place);
  if (entry != entries_.end() && entry->second.role == Role::output) return;
  std::vector<Place> direct;
  for (const auto& [child, unused] : children) {
    if (parent_of(child) == place) direct.push_back(child);
  }
  std::ranges::for_each(direct, [this](const Place& child) { forget_name(child); });
  live_view_.copy_real(place, backend_.view(place.layer).stat(place.path));
}

}  // namespace galley::changes
