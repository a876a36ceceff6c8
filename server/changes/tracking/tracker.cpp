#include "changes/tracking/tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <limits>
#include <ranges>
#include <utility>

#include "changes/git/branch.hpp"
#include "changes/tracking/torn_files.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/parallel.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using Scope = RealSnapshot::Scope;
using store::Reader;

/// After a kill, a stored time of the last sync that is too early only makes the tracker wary.
constexpr auto longest_unstored_idling = std::chrono::seconds(1);
constexpr size_t least_files_to_capture_ahead = 64;

void require_in_place(const sandbox::DraftBackend& backend) {
  for (size_t layer = 0; layer < backend.layers().size(); ++layer) {
    if (backend.layers()[layer].is_detached || backend.real(layer).is_still_at_path()) continue;
    throw Error("{} has been moved or deleted. The draft is kept; put the folder back to go on.",
                backend.real(layer).path());
  }
}

/// A background command may remove or replace a path between two looks at it.
Discovery::Findings with_retries(const std::function<Discovery::Findings()>& scan) {
  constexpr int attempt_limit = 50;
  constexpr std::array signs_of_change = {ENOENT, ENOTDIR, ELOOP, EEXIST};
  for (int attempt = 1;; ++attempt) {
    try {
      return scan();
    } catch (const std::system_error& failure) {
      if (attempt == attempt_limit ||
          std::ranges::count(signs_of_change, failure.code().value()) == 0)
        throw;
    }
  }
}

/// Reads on several threads what `Rebaser::observe` would otherwise read file by file.
void capture_new_files(const sandbox::DraftBackend& backend, const Blobs& blobs,
                       const std::set<Place>& places, Entries& entries) {
  std::vector<Entries::value_type*> unread;
  for (const Place& place : places) {
    auto& each = *entries.find(place);
    if (each.second.role == Role::ordinary && !each.second.view.is_reliable)
      unread.push_back(&each);
  }
  // A file that has only just been written is read again anyway, so a few are not worth it.
  if (unread.size() < least_files_to_capture_ahead) return;
  sandbox::for_each_index(unread.size(), [&](size_t index) {
    auto& [place, entry] = *unread[index];
    update_cached(blobs, backend.view(place.layer), place.path, entry.view);
  });
}

bool has_waiting_change(const Entries& entries) {
  return std::ranges::any_of(entries | std::views::values, [](const Entry& entry) {
    return entry.role != Role::git && entry.role != Role::output && entry.is_changed();
  });
}

}  // namespace

Tracker::Tracker(sandbox::DraftBackend& backend, const Blobs& blobs, store::Database& database,
                 const std::string& draft_id, const std::string& scratch_folder)
    : backend_(backend),
      blobs_(blobs),
      notices_(database, draft_id),
      table_(database, draft_id),
      entries_(table_.load(backend.layers())),
      user_files_(backend, blobs, sandbox::join(sandbox::parent_of(scratch_folder), "snapshot"),
                  [this](const Place& place, bool is_folder) {
                    return discovery_.is_ignored(place, is_folder);
                  }),
      held_(backend, user_files_),
      discovery_(backend, blobs, entries_, user_files_, writers_, scratch_folder),
      live_view_(backend, blobs, entries_, held_, discovery_, user_files_),
      rebaser_({backend, blobs, entries_, user_files_, held_, discovery_, live_view_, notices_,
                writers_, shown_indexes_},
               AbsorbedChanges(database, draft_id)),
      last_sync_(table_.load_last_sync()),
      stored_(entries_) {
  const std::string last_boot = table_.load_boot();
  has_restarted_ = !last_boot.empty() && last_boot != sandbox::boot_id();
  if (has_restarted_) remove_torn_blobs(blobs_, entries_);
}

const EntryIndex& Tracker::index() const {
  if (index_.generation != generation_) index_ = index_entries(entries_, user_files_.snapshot());
  index_.generation = generation_;
  return index_;
}

void Tracker::note_edit() {
  ++generation_;
  scope_.widen();
}

void Tracker::save() {
  table_.save(entries_, last_sync_);
  stored_sync_ = last_sync_;
}

std::vector<Place> Tracker::sync(Depth depth) {
  try {
    return run_sync(depth);
  } catch (...) {
    // The reports that this sync has taken are gone.
    note_edit();
    throw;
  }
}

std::vector<Place> Tracker::run_sync(Depth depth) {
  const Time started = now();
  const bool is_thorough = depth == Depth::thorough;
  const bool had_changes = index().has_changes;
  const bool had_writers = writers_.is_any_running();
  begin_step(started, is_thorough ? Scope::everything : Scope::reported);
  // A running command's write may raise no event until it closes the file.
  const bool has_writers = writers_.may_be_writing() || writers_.has_guest();
  // A refresh passes over what a process uses, and one that has ended may have used anything.
  if (had_writers && !has_writers && held_.is_overlay()) backend_.note_outdated({Place{}});
  const LiveView::Differences saves = user_files_.take_differences();
  const bool must_rebuild =
      drop_outdated_outputs(is_thorough ? std::numeric_limits<int>::max() : 1);
  live_view_.show_removed(saves);
  note_outdated(saves);
  refresh_view();

  if (depth != Depth::reported || has_writers || must_rebuild) scope_.widen();
  std::optional<sandbox::Touched> touched;
  if (depth == Depth::reported) {
    touched = scope_.take_reported(saves, index());
  } else {
    scope_.take_all();
  }
  if (touched && touched->is_empty()) {
    end_idle_sync(started);
    return {};
  }
  ++generation_;
  if (has_writers) scope_.widen();
  const Discovery::Findings found = compare(touched);
  if (must_rebuild) touch_changed_files();
  report_branches(had_changes || has_waiting_change(entries_));
  last_sync_ = started;
  writers_.end_sync();
  end_step(saves);
  return end_sync(found);
}

/// The snapshot may have found a save that raised no event, and the view may lack an earlier one.
void Tracker::note_outdated(const LiveView::Differences& saves) {
  std::set<Place> outdated = held_.take_outdated();
  outdated.merge(user_files_.take_brief_names());
  for (const LiveView::Differences* places : {&saves, &live_view_.missed()}) {
    std::ranges::copy(*places | std::views::keys, std::inserter(outdated, outdated.end()));
  }
  backend_.note_outdated(outdated);
}

/// Brings the entries up to date, at the touched places or else everywhere.
Discovery::Findings Tracker::compare(const std::optional<sandbox::Touched>& touched) {
  Discovery::Findings found =
      with_retries([&] { return touched ? discovery_.scan_touched(*touched) : discovery_.scan(); });
  for (const Place& place : found.unwanted) {
    backend_.release_all(place);
  }
  if (!touched) std::erase_if(entries_, [&](const auto& entry) { return is_gone(entry, found); });
  for (const Place& place : found.covered) {
    const auto children = below(entries_, place);
    for (auto child = children.begin(); child != children.end();) {
      child = is_gone(*child, found) ? entries_.erase(child) : std::next(child);
    }
    if (!found.tracked.contains(place)) entries_.erase(place);
  }

  if (!found.tracked.empty() || !found.unwanted.empty()) rebase_all(found.tracked);
  const bool has_moved = rebaser_.follow_moves();
  const bool has_carried = rebaser_.carry_saves_into_renames();
  const bool has_linked = rebaser_.update_hard_links();
  if (rebaser_.restore_absorbed() || has_moved || has_carried || has_linked) {
    rebase_all(with_retries([this] { return discovery_.scan(); }).tracked);
    scope_.widen();
  }
  if (!writers_.is_any_running() && live_view_.release_idle_copies()) backend_.apply();
  return found;
}

std::vector<Place> Tracker::end_sync(const Discovery::Findings& found) {
  if (!writers_.is_any_running()) rebaser_.forget_dropped();
  user_files_.settle(writers_.oldest_start());
  if (std::exchange(stored_, std::nullopt)) table_.save_boot(sandbox::boot_id());
  if (!writers_.is_foreground_running()) settle_git_data(found);
  std::vector<Place> dropped = rebaser_.take_filtered_configs();
  dropped.insert(dropped.end(), found.unsafe.begin(), found.unsafe.end());
  return dropped;
}

/// Nothing has been written on either side. A language server may still have opened or closed
/// files.
void Tracker::end_idle_sync(Time started) {
  const bool has_released = index().has_live_copies && live_view_.release_idle_copies();
  if (has_released) backend_.apply();
  const bool has_edits = live_view_.update_open_files() || has_released;
  last_sync_ = started;
  writers_.end_sync();
  if (has_edits) {
    note_edit();
    save();
  } else if (started > stored_sync_ + longest_unstored_idling) {
    table_.save_last_sync(started);
    stored_sync_ = started;
  }
  end_sync({});
}

/// While a foreground command runs, a scan does not look at git's data.
bool Tracker::is_gone(const Entries::value_type& entry, const Discovery::Findings& found) const {
  const bool is_unscanned = entry.second.role == Role::git && writers_.is_foreground_running();
  return !is_unscanned && !found.tracked.contains(entry.first);
}

void Tracker::begin_foreground() {
  if (!writers_.is_foreground_running()) {
    discovery_.remember_indexes();
    rebaser_.forget_unfinished();
  }
  writers_.begin_foreground(last_sync_);
}

void Tracker::follow_saves() {
  if (!user_files_.is_started()) prepare_for_command();
  const Time started = now();
  discovery_.begin(last_sync_, started);
  user_files_.look(Scope::reported, started);
  if (is_sync_due_for_guest(started)) {
    sync();
    return;
  }
  // The view may have caught a file that no look has seen, such as the lock of the user's git.
  std::set<Place> outdated = user_files_.take_brief_names();
  if (user_files_.differences().empty() && live_view_.missed().empty()) {
    if (!outdated.empty()) backend_.refresh_paths(outdated);
    return;
  }
  const bool had_changes = has_waiting_change(entries_);
  note_edit();
  begin_step(started, Scope::reported);
  LiveView::Differences saves = user_files_.take_differences();
  saves.insert(live_view_.missed().begin(), live_view_.missed().end());
  const auto saved = std::views::keys(saves);
  std::set<Place> places(saved.begin(), saved.end());
  live_view_.show_removed(saves);
  outdated.insert(places.begin(), places.end());
  outdated.merge(user_files_.take_brief_names());
  backend_.refresh_paths(outdated);
  // Git's data waits for a sync, since a running git may be half way through it.
  std::erase_if(places, [this](const Place& place) { return user_files_.is_git_data(place); });
  const Discovery::Findings found = with_retries([&] { return discovery_.scan_only(places); });
  for (const Place& place : found.unwanted) {
    backend_.release_all(place);
  }
  std::erase_if(entries_, [&](const auto& entry) {
    return places.contains(entry.first) && is_gone(entry, found);
  });
  rebase_all(found.tracked);
  report_branches(had_changes);
  end_step(saves);
}

void Tracker::begin_step(Time started, Scope scope) {
  require_in_place(backend_);
  user_files_.history().note_reads();
  held_.update();
  for (const Place& place : held_.open_places()) {
    backend_.note_held(place);
  }
  if (scope == Scope::everything) backend_.distrust_events();
  writers_.begin_sync();
  discovery_.begin(last_sync_, started);
  user_files_.look(scope, started);
  note_users_git(started);
  for (const auto& [place, difference] : user_files_.differences()) {
    make_changeable(backend_, place);
  }
}

void Tracker::end_step(const LiveView::Differences& saves) {
  live_view_.show_saved(saves);
  live_view_.update_open_files();
  live_view_.note_missed(saves);
  if (has_user_built(saves)) touch_changed_files();
  SaveHistory& history = user_files_.history();
  if (!saves.empty() && held_.is_any_in_use()) backend_.apply();
  // Of the view's files, Galley has read only those with an entry.
  std::set<Place> unwatched =
      history.note_reads([this](const Place& place) { return entries_.contains(place); });
  std::ranges::copy(saves | std::views::keys, std::inserter(unwatched, unwatched.end()));
  for (const Place& place : unwatched) {
    if (writers_.is_any_running()) try_on(place, [&] { watch_if_shown(place); });
  }
  rebaser_.absorbed().save();
  save();
}

void Tracker::watch_if_shown(const Place& place) {
  SaveHistory& history = user_files_.history();
  if (live_view_.shows_latest_save(place)) {
    history.note_shown(place);
    history.watch_reads(place);
  } else if (writers_.has_guest() && user_files_.snapshot().at(place).stat.kind == Kind::absent &&
             backend_.view(place.layer).stat(place.path).kind == Kind::absent) {
    history.note_shown(place);
  }
}

void Tracker::rebase_all(const std::set<Place>& places) {
  backend_.apply();
  // A killed process's commands may have missed any save that its log has.
  const auto since = stored_ ? std::optional(last_sync_) : writers_.missed_since();
  capture_new_files(backend_, blobs_, places, entries_);
  for (const Place& place : places) {
    rebaser_.observe(place, entries_.at(place), since);
  }
  if (stored_) mark_torn_files(blobs_, *stored_, has_restarted_, entries_);
  const size_t count = entries_.size();
  // Children first, since a folder can only be released once it is empty.
  for (const Place& place : places | std::views::reverse) {
    if (!try_on(place, [&] { rebaser_.rebase(place, entries_.at(place)); })) scope_.widen();
  }
  // Only a release needs `apply`, and each release takes an entry away.
  if (entries_.size() != count) backend_.apply();
}

void Tracker::report_branches(bool has_changes) {
  for (size_t layer = 0; layer < backend_.layers().size(); ++layer) {
    const sandbox::Layer& own = backend_.layers()[layer];
    const auto repository =
        own.is_git_folder || own.is_detached ? std::nullopt : sandbox::repository_around(own.path);
    const std::string branch = repository ? branch_of(*repository) : "";
    if (branch.empty()) continue;
    const std::string old = table_.exchange_branch(layer, branch);
    if (old.empty() || old == branch || !has_changes) continue;
    const std::string news = fmt::format("The branch{} has changed from {} to {}.",
                                         layer == 0 ? "" : " of " + own.path, old, branch);
    notices_.add(Reader::user,
                 fmt::format("{} The waiting changes now apply to {}.", news, branch));
    notices_.add(Reader::model, news +
                                    " Your waiting changes now apply to that branch. Read files "
                                    "again before you rely on them.");
  }
}

void Tracker::prepare_for_command() {
  if (!user_files_.is_started()) discovery_.begin(last_sync_, now());
  // The view must be no older than the snapshot.
  if (!user_files_.start()) return;
  note_edit();
  backend_.refresh();
}

std::set<std::string> Tracker::blobs_in_use() const {
  std::set<std::string> blobs;
  for (const auto& [place, entry] : entries_) {
    blobs.insert({entry.real.version.blob, entry.view.version.blob});
    if (entry.last_buffer) blobs.insert(entry.last_buffer->blob);
  }
  for (const auto& [place, index] : discovery_.indexes()) {
    blobs.insert(index.version.blob);
  }
  shown_indexes_.add_blobs_to(blobs);
  return blobs;
}

}  // namespace galley::changes
