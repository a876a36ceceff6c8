#include "changes/tracking/tracker.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <limits>
#include <ranges>

#include "changes/git/branch.hpp"
#include "changes/output/outdated_output.hpp"
#include "changes/output/output_names.hpp"
#include "changes/tracking/hard_links.hpp"
#include "changes/tracking/torn_files.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using Scope = RealSnapshot::Scope;
using store::Reader;

/// A guest's git that was running during the user's has mostly ended by then.
constexpr auto time_for_git_to_settle = std::chrono::milliseconds(1500);
constexpr auto least_time_between_syncs = std::chrono::milliseconds(500);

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

std::vector<Place> Tracker::sync(Scope scope) {
  const Time started = now();
  const bool had_changes = has_waiting_change(entries_);
  begin_step(started, scope);
  const LiveView::Differences saves = user_files_.take_differences();
  const bool must_rebuild =
      drop_outdated_outputs(scope == Scope::everything ? std::numeric_limits<int>::max() : 1);
  live_view_.show_removed(saves);
  refresh_view();
  const Discovery::Findings found = with_retries([this] { return discovery_.scan(); });
  for (const Place& place : found.unwanted) {
    backend_.release_all(place);
  }
  std::erase_if(entries_, [&](const auto& entry) { return is_gone(entry, found); });

  if (!found.tracked.empty() || !found.unwanted.empty()) rebase_all(found.tracked);
  const bool has_moved = rebaser_.follow_moves();
  const bool has_carried = rebaser_.carry_saves_into_renames();
  const bool has_linked = rebaser_.update_hard_links();
  if (rebaser_.restore_absorbed() || has_moved || has_carried || has_linked)
    rebase_all(with_retries([this] { return discovery_.scan(); }).tracked);
  if (!writers_.is_any_running() && live_view_.release_idle_copies()) backend_.apply();
  if (must_rebuild) touch_changed_files();
  report_branches(had_changes || has_waiting_change(entries_));
  last_sync_ = started;
  writers_.end_sync();
  end_step(saves);
  if (!writers_.is_any_running()) rebaser_.forget_dropped();
  user_files_.settle(writers_.oldest_start());
  if (std::exchange(stored_, std::nullopt)) table_.save_boot(sandbox::boot_id());
  if (!writers_.is_foreground_running()) settle_git_data(found);
  std::vector<Place> dropped = rebaser_.take_filtered_configs();
  dropped.insert(dropped.end(), found.unsafe.begin(), found.unsafe.end());
  return dropped;
}

/// The user's git may write an index during the refresh, so the view can get either version.
void Tracker::refresh_view() {
  const auto expect_users_indexes = [this] {
    if (!writers_.has_guest()) return;
    for (const auto& [place, index] : discovery_.indexes()) {
      shown_indexes_.expect(place, discovery_.capture_users_index(place));
    }
  };
  expect_users_indexes();
  backend_.refresh();
  expect_users_indexes();
}

/// Git reads its data anew for each command, and writes it under a lock. So a guest's later git
/// commands start from what the view shows now, however long ago the guest itself has started.
void Tracker::settle_git_data(const Discovery::Findings& found) {
  if (!writers_.has_guest()) return discovery_.forget_indexes();
  if (found.has_git_lock) return;
  user_files_.history().forget_if(std::bind_front(&UserFiles::is_git_data, &user_files_));
  for (const auto& [place, index] : discovery_.indexes()) {
    if (!note_shown_index(place)) unsettled_until_ = std::max(unsettled_until_, now());
  }
}

/// Returns false if the view has yet to follow the user's index.
bool Tracker::note_shown_index(const Place& place) {
  if (const auto found = entries_.find(place); found != entries_.end()) {
    const Entry& entry = found->second;
    shown_indexes_.add(place, entry.base, entry.proposed);
    return entry.base == entry.current() ||
           entry.last_merged == std::pair(entry.proposed, entry.current());
  }
  if (!discovery_.remember_users_index(place)) return false;
  const Version& index = discovery_.indexes().at(place).version;
  shown_indexes_.add(place, index, index);
  return true;
}

void Tracker::begin_guest() {
  writers_.begin_guest(last_sync_);
  if (writers_.is_foreground_running()) return;
  discovery_.remember_indexes();
  for (const auto& [place, index] : discovery_.indexes()) {
    note_shown_index(place);
  }
}

/// No end of a command brings a guest a sync. Without one it would keep the index of the user's old
/// commit, or lack a save that came while it was writing the same file.
bool Tracker::is_sync_due_for_guest(Time started) {
  if (!writers_.has_guest() || writers_.is_foreground_running()) return false;
  const auto is_git_data = std::bind_front(&UserFiles::is_git_data, &user_files_);
  if (std::ranges::any_of(user_files_.differences() | std::views::keys, is_git_data)) {
    unsettled_until_ = started + time_for_git_to_settle;
    return true;
  }
  const auto waits_for_merge = [this](const auto& each) {
    const Entry& entry = each.second;
    return entry.is_merge_postponed && !held_.is_open_for_writing(each.first);
  };
  if (started < last_sync_ + least_time_between_syncs) return false;
  if (last_sync_ <= unsettled_until_) return true;
  if (std::ranges::none_of(entries_ | std::views::values, &Entry::is_merge_postponed)) return false;
  held_.update();
  return std::ranges::any_of(entries_, waits_for_merge);
}

/// While a foreground command runs, a scan does not look at git's data.
bool Tracker::is_gone(const Entries::value_type& entry, const Discovery::Findings& found) const {
  const bool is_unscanned = entry.second.role == Role::git && writers_.is_foreground_running();
  return !is_unscanned && !found.tracked.contains(entry.first);
}

void Tracker::begin_foreground() {
  if (!writers_.is_foreground_running()) discovery_.remember_indexes();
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
  if (user_files_.differences().empty() && live_view_.missed().empty()) return;
  const bool had_changes = has_waiting_change(entries_);
  begin_step(started, Scope::reported);
  LiveView::Differences saves = user_files_.take_differences();
  saves.insert(live_view_.missed().begin(), live_view_.missed().end());
  const auto saved = std::views::keys(saves);
  std::set<Place> places(saved.begin(), saved.end());
  live_view_.show_removed(saves);
  backend_.refresh_paths(places);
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
  for (const Place& place : places) {
    rebaser_.observe(place, entries_.at(place), since);
  }
  if (stored_) mark_torn_files(blobs_, *stored_, has_restarted_, entries_);
  const size_t count = entries_.size();
  // Children first, since a folder can only be released once it is empty.
  for (const Place& place : places | std::views::reverse) {
    try_on(place, [&] { rebaser_.rebase(place, entries_.at(place)); });
  }
  // Only a release needs it, and each release takes an entry away.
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
  if (user_files_.start()) backend_.refresh();
}

void Tracker::propose(const Place& place, const Version& base, const Version& proposed) {
  for (const Place& name : names_of(place)) {
    rebaser_.absorbed().forget(name);
    entries_.at(name).view = {backend_.view(name.layer).stat(name.path)};
    rebaser_.propose(name, base, proposed);
  }
}

void Tracker::reopen(const Place& place, const Version& base, const Version& proposed) {
  rebaser_.absorbed().forget(place);
  rebaser_.reopen(place, base, proposed);
}

bool Tracker::has_changed_since_sync(const Place& place) const {
  const Entry& entry = entries_.at(place);
  if (entry.role == Role::output || !entry.proposed.is_file()) return false;
  CachedStat view = entry.view;
  update_cached(blobs_, backend_.view(place.layer), place.path, view);
  return as_proposal(view.version, entry.base) != entry.proposed;
}

void Tracker::base_on_buffer(const Place& place, const Version& base) {
  Entry& entry = entries_.at(place);
  entry.base = base;
  entry.beneath_buffer = entry.real.version;
}

bool Tracker::base_on_disk(const std::function<bool(const Place&)>& should_move) {
  bool has_moved = false;
  for (auto& [place, entry] : entries_) {
    if (!entry.beneath_buffer || !should_move(place)) continue;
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
}

void Tracker::note_landed(const Place& place) {
  user_files_.note_landed(place);
  // Output stays while a command uses it, and its own landing must not count as the user's build.
  const auto entry = entries_.find(place);
  if (entry != entries_.end() && entry->second.role == Role::output) {
    entry->second.since = now();
    entry->second.base.kind = backend_.real(place.layer).stat(place.path).kind;
  }
}

bool Tracker::release(const Place& place) {
  rebaser_.absorbed().forget(place);
  if (!entries_.contains(place) || !has_changed_since_sync(place)) return rebaser_.release(place);
  // A running command has written the file during its landing, which is a new change.
  entries_.at(place).base = entries_.at(place).proposed;
  return false;
}

/// A decision on one name of a file holds for its hard links too.
std::vector<Place> Tracker::names_of(const Place& place) const {
  std::vector<Place> names = linked_places(entries_, place);
  names.push_back(place);
  return names;
}

void Tracker::forget(const Place& place) {
  for (const Place& name : names_of(place)) {
    forget_name(name);
  }
}

void Tracker::forget_name(const Place& place) {
  if (writers_.is_any_running() || writers_.is_foreground_running()) rebaser_.note_dropped(place);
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
  live_view_.copy_real(place);
}

/// Returns whether the user has built, so that the draft's next build has to redo its changes.
bool Tracker::drop_outdated_outputs(int depth) {
  std::vector<Place> outdated;
  bool has_built = false;
  for (auto& [place, entry] : entries_) {
    if (entry.role != Role::output || holds_pinned(entries_, place) || held_.is_in_use(place))
      continue;
    const OutputCheck check = check_output(backend_, place, entry, depth);
    if (check.is_outdated) outdated.push_back(place);
    has_built = has_built || check.is_outdated || check.last_write > entry.last_user_write;
    entry.last_user_write = std::max(entry.last_user_write, check.last_write);
    if (entry.proposed.is_folder())
      entry.base.kind = backend_.real(place.layer).stat(place.path).kind;
  }
  for (const Place& place : outdated) {
    const std::string name = notice_name(
        backend_,
        {place.layer, entries_.at(place).group.empty() ? place.path : entries_.at(place).group});
    forget(place);
    if (is_cache(place.path)) continue;
    notices_.add(
        Reader::user,
        fmt::format(
            "The draft's ignored output in {} was dropped, since you have changed your own.",
            name));
    notices_.add(Reader::model,
                 fmt::format("Your ignored output in {} was dropped, since the user has changed "
                             "their own. Install or build again if you need it.",
                             name));
  }
  return has_built;
}

void Tracker::check_outputs_thoroughly() {
  sync(Scope::everything);
  const auto is_output = [](const auto& entry) { return entry.second.role == Role::output; };
  if (std::ranges::none_of(entries_, is_output)) touch_changed_files();
}

bool Tracker::has_user_built(const LiveView::Differences& saves) {
  return std::ranges::any_of(saves | std::views::values, [this](const Difference& save) {
    const sandbox::Stat& stat = save.after.stat;
    const bool is_program = stat.kind == Kind::file && (stat.mode & S_IXUSR) != 0;
    return stat.kind != Kind::absent && (is_program || is_build_product(save.place.path)) &&
           !user_files_.is_git_data(save.place) &&
           discovery_.is_ignored(save.place, stat.kind == Kind::folder);
  });
}

/// The user's build output may be newer than the draft's changes, yet was made without them.
void Tracker::touch_changed_files() {
  std::vector<Place> places;
  for (const auto& [place, entry] : entries_) {
    if (entry.role == Role::ordinary && entry.is_changed()) places.push_back(place);
  }
  touch_in_order(backend_, places);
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
