#include "changes/tracking/tracker.hpp"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <limits>

#include "changes/diff/merge.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::changes {
namespace {

void require_in_place(const sandbox::DraftBackend& backend) {
  for (size_t layer = 0; layer < backend.layers().size(); ++layer) {
    if (backend.layers()[layer].is_detached || backend.real(layer).is_still_at_path()) continue;
    throw Error("{} has been moved or deleted. The draft is kept; put the folder back to go on.",
                backend.real(layer).path());
  }
}

/// One path that cannot be brought up to date shows as a conflict, and holds up no other.
void try_on(const Place& place, const std::function<void()>& update) {
  try {
    update();
  } catch (const std::system_error& failure) {
    spdlog::warn("cannot update {} in the draft: {}", place.path, failure.what());
  }
}

/// A background command may remove or replace a path between two looks at it.
Discovery::Findings scan_with_retries(Discovery& discovery, Time last_sync) {
  constexpr int attempt_limit = 50;
  constexpr std::array signs_of_change = {ENOENT, ENOTDIR, ELOOP, EEXIST};
  for (int attempt = 1;; ++attempt) {
    try {
      return discovery.scan(last_sync);
    } catch (const std::system_error& failure) {
      if (attempt == attempt_limit ||
          std::ranges::count(signs_of_change, failure.code().value()) == 0)
        throw;
    }
  }
}

}  // namespace

Version as_proposal(Version version, const Version& base) {
  if (version.kind == Kind::special) return {};
  if (version.is_file() && version != base) version.mode &= ~static_cast<mode_t>(S_ISUID | S_ISGID);
  return version;
}

Tracker::Tracker(sandbox::DraftBackend& backend, const Blobs& blobs, store::Database& database,
                 const std::string& draft_id, const std::string& scratch_folder)
    : backend_(backend),
      blobs_(blobs),
      table_(database, draft_id),
      entries_(table_.load(backend.layers())),
      held_(backend),
      discovery_(backend, blobs, entries_, held_, writers_, scratch_folder),
      last_sync_(table_.load_last_sync()) {}

std::vector<Place> Tracker::sync() {
  const Time started = now();
  require_in_place(backend_);
  held_.update();
  writers_.begin_sync();
  const bool dropped_output = drop_outdated_outputs(1);
  backend_.refresh();
  const Discovery::Findings found = scan_with_retries(discovery_, last_sync_);
  for (const Place& place : found.unwanted) {
    backend_.release_all(place);
  }
  std::erase_if(entries_, [&](const auto& entry) { return !found.tracked.contains(entry.first); });

  if (!found.tracked.empty() || !found.unwanted.empty()) rebase_all(found.tracked);
  update_held_files();
  if (dropped_output) touch_changed_files();
  last_sync_ = started;
  writers_.end_sync();
  table_.save(entries_, last_sync_);
  return found.unsafe;
}

void Tracker::rebase_all(const std::set<Place>& places) {
  backend_.apply();
  for (auto& [place, entry] : entries_) {
    observe(place, entry);
  }
  // Children first, since a folder can only be released once it is empty.
  for (const Place& place : places | std::views::reverse) {
    try_on(place, [&] { rebase(place, entries_.at(place)); });
  }
  // Only a release needs it, and each release takes an entry away.
  if (entries_.size() != places.size()) backend_.apply();
}

void Tracker::observe(const Place& place, Entry& entry) const {
  if (entry.role == Role::output) return;
  // This is about the save that the base already includes. A later save is merged as usual.
  const bool may_be_stale =
      entry.real.version.is_file() && writers_.may_have_missed(place, entry.real.stat);
  update_cached(blobs_, backend_.real(place.layer), place.path, entry.real);
  update_cached(blobs_, backend_.view(place.layer), place.path, entry.view);
  if (entry.beneath_buffer != entry.real.version) entry.beneath_buffer.reset();
  const Version shown = as_proposal(entry.view.version, entry.base);
  entry.raced = entry.raced || (may_be_stale && shown != entry.proposed);
  entry.proposed = shown;
  if (!entry.is_changed()) entry.since = {};
}

void Tracker::rebase(const Place& place, Entry& entry) {
  // Two versions that cannot be read need not be the same.
  if (entry.role == Role::output || !entry.proposed.is_known()) return;
  const Version current = entry.current();
  if (entry.raced) {
    entry.base = current;
    entry.raced = entry.proposed != current;
    return;
  }
  if (current == entry.base) return;
  if (!entry.is_changed() || entry.proposed == current) {
    follow_user(place, entry);
    return;
  }
  if (entry.role == Role::git) return;
  const auto merged = merge(blobs_, entry.base, entry.proposed, current);
  if (merged == current) {
    follow_user(place, entry);
  } else if (merged) {
    propose(place, current, *merged);
  }
}

/// The draft has nothing to add to what the user now has at this place.
void Tracker::follow_user(const Place& place, Entry& entry) {
  const Version current = entry.real.version;
  if (release(place)) return;
  // A folder that holds changes has to stay, and is now a change itself unless the user has one.
  entry.base = current;
  entry.raced = current.exists() && !current.is_folder();
  if (current.is_folder()) propose(place, current, current);
}

void Tracker::propose(const Place& place, const Version& base, const Version& proposed) {
  Entry& entry = entries_.at(place);
  if (proposed != entry.proposed)
    put_in_view(blobs_, backend_.view(place.layer), place.path, proposed);
  entry.base = base;
  entry.proposed = proposed;
}

void Tracker::reopen(const Place& place, const Version& base, const Version& proposed) {
  put_in_view(blobs_, backend_.view(place.layer), place.path, proposed);
  entries_[place] =
      Entry{{.base = base, .proposed = proposed, .pinned = true, .needs_answer = true}};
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
  entry.raced = false;
  propose(place, Version(entry.current()), proposed);
}

void Tracker::pin(const Place& place, bool by_command) {
  Entry& entry = discovery_.require_entry(place, last_sync_, by_command);
  entry.pinned = true;
  entry.by_command = by_command;
  if (by_command || !writers_.is_any_running()) return;
  // Otherwise the next sync would attribute this edit to a running command.
  entry.proposed = as_proposal(blobs_.capture(backend_.view(place.layer), place.path), entry.base);
}

void Tracker::note_landed(const Place& place) {
  const auto entry = entries_.find(place);
  if (!writers_.is_any_running() || entry == entries_.end()) return;
  writers_.note_landing(place, entry->second.real.stat,
                        backend_.real(place.layer).stat(place.path));
}

bool Tracker::release(const Place& place) {
  if (held_.is_in_use(place)) return copy_real(place);
  if (!backend_.release(place)) return false;
  entries_.erase(place);
  return true;
}

/// Copies the user's version into the view, for a path that is in use and so cannot be released.
bool Tracker::copy_real(const Place& place) {
  const Tree& view = backend_.view(place.layer);
  const Version current = blobs_.capture(backend_.real(place.layer), place.path);
  backend_.apply();
  const Version shown = blobs_.capture(view, place.path);
  if (!current.is_known() ||
      (shown.is_folder() && (current.is_folder() || !view.list(place.path).empty())))
    return false;
  if (shown != current) put_in_view(blobs_, view, place.path, current);
  Entry& entry = entries_[place];
  update_cached(blobs_, backend_.real(place.layer), place.path, entry.real);
  entry.base = entry.proposed = current;
  entry.raced = false;
  entry.beneath_buffer.reset();
  return true;
}

/// Updates open files in the view, or the next edit would start from text that the user replaced.
void Tracker::update_held_files() {
  held_.update();
  for (const Place& place : held_.outdated_files()) {
    if (!entries_.contains(place) && discovery_.is_ordinary(place))
      try_on(place, [&] { copy_real(place); });
  }
}

void Tracker::forget(const Place& place) {
  const auto children = below(entries_, place);
  if (!held_.is_in_use(place)) {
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
  std::ranges::for_each(direct, [this](const Place& child) { forget(child); });
  copy_real(place);
}

/// Drops output where the user has built too, since a mix of two builds is worse than either.
bool Tracker::drop_outdated_outputs(int depth) {
  std::vector<Place> outdated;
  for (const auto& [place, entry] : entries_) {
    if (entry.role != Role::output || holds_pinned(entries_, place) || held_.is_in_use(place))
      continue;
    const ReadOnlyTree& real = backend_.real(place.layer);
    if (real.stat(place.path).kind != entry.base.kind ||
        changed_after(real, place.path, entry.since, depth)) {
      outdated.push_back(place);
    }
  }
  for (const Place& place : outdated) {
    forget(place);
  }
  return !outdated.empty();
}

void Tracker::check_outputs_thoroughly() {
  require_in_place(backend_);
  held_.update();
  const bool dropped_output = drop_outdated_outputs(std::numeric_limits<int>::max());
  sync();
  const auto is_output = [](const auto& entry) { return entry.second.role == Role::output; };
  if (dropped_output || std::ranges::none_of(entries_, is_output)) touch_changed_files();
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
  }
  for (const auto& [place, index] : discovery_.indexes()) {
    blobs.insert(index.version.blob);
  }
  return blobs;
}

}  // namespace galley::changes
