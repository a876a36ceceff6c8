#include "changes/tracking/discovery.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <iterator>

#include "changes/git/git_data.hpp"
#include "changes/git/ref_files.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

using sandbox::clock_tick;

void update_cached(const Blobs& blobs, const ReadOnlyTree& tree, const std::string& path,
                   CachedStat& cached) {
  const sandbox::Stat stat = tree.stat(path);
  if (cached.is_reliable && stat == cached.stat) return;
  const bool is_reliable = stat.changed + clock_tick < now();
  try {
    cached = {stat, blobs.capture(tree, path, stat), is_reliable};
  } catch (const std::runtime_error&) {
    // One file that does not fit on the disk must not stop the user from dropping it.
    cached = {stat, {.kind = Kind::unreadable}, is_reliable};
  }
}

Version as_proposal(Version version, const Version& base) {
  if (version.kind == Kind::special) return {};
  if (version.is_file() && version != base) version.mode &= ~static_cast<mode_t>(S_ISUID | S_ISGID);
  return version;
}

std::optional<std::string_view> protected_group(const std::string& path) {
  const auto folder = sandbox::protected_prefix(path);
  const auto repository = sandbox::dot_git_prefix(path);
  return repository && (!folder || repository->size() < folder->size()) ? repository : folder;
}

Discovery::Discovery(sandbox::DraftBackend& backend, const Blobs& blobs, Entries& entries,
                     UserFiles& user_files, const Writers& writers,
                     const std::string& scratch_folder)
    : backend_(backend),
      blobs_(blobs),
      entries_(entries),
      user_files_(user_files),
      writers_(writers) {
  for (size_t layer = 0; layer < backend.layers().size(); ++layer) {
    outputs_.emplace_back(backend.real(layer), backend.view(layer),
                          fmt::format("{}/{}", scratch_folder, layer));
  }
}

void Discovery::begin(Time last_sync, Time started) {
  last_sync_ = last_sync;
  started_ = started;
  std::ranges::for_each(outputs_, &Outputs::refresh);
}

Discovery::Findings Discovery::scan() {
  findings_ = {};
  for (size_t layer = 0; layer < outputs_.size(); ++layer) {
    if (backend_.layers()[layer].is_missing) continue;
    outputs_[layer].refresh();
    scan_below({layer, ""});
  }
  return std::move(findings_);
}

void Discovery::scan_below(const Place& folder) {
  backend_.scan_and_watch(folder,
                          [&](const std::string& path) { return visit({folder.layer, path}); });
}

Discovery::Findings Discovery::scan_touched(const sandbox::Touched& touched) {
  findings_ = {};
  std::set<Place> wanted;
  std::set<size_t> layers;
  for (const std::set<Place>* places : {&touched.paths, &touched.trees}) {
    for (Place place : *places) {
      layers.insert(place.layer);
      while (!place.path.empty() && wanted.insert(place).second) {
        place = parent_of(place);
      }
    }
  }
  std::set<Place> passed;
  for (const size_t layer : layers) {
    if (backend_.layers()[layer].is_missing) continue;
    outputs_[layer].refresh();
    backend_.scan_and_watch({layer, ""}, [&](const std::string& path) {
      const Place place{layer, path};
      return wanted.contains(place) && visit_known_folder(place, touched.trees.contains(place)) &&
             passed.insert(place).second;
    });
  }
  std::ranges::set_difference(wanted, passed, std::back_inserter(findings_.covered));
  return std::move(findings_);
}

/// Visits a place. Returns true for a folder that is as the last sync left it, so that only its
/// touched paths need a look. Below anything else, this looks at every path itself.
bool Discovery::visit_known_folder(const Place& place, bool is_whole_wanted) {
  const auto known = entries_.find(place);
  const auto before = known != entries_.end() ? std::optional<Record>(known->second) : std::nullopt;
  if (!visit(place)) return false;
  const Entry& entry = entries_.at(place);
  const sandbox::Stat shown = backend_.view(place.layer).stat(place.path);
  // What a file of git's data means depends on the other files.
  if (!is_whole_wanted && before && before->role == entry.role && entry.role != Role::git &&
      before->proposed.is_folder() && shown.kind == Kind::folder &&
      shown.mode == before->proposed.mode)
    return true;
  scan_below(place);
  return false;
}

Discovery::Findings Discovery::scan_only(const std::set<Place>& places) {
  findings_ = {};
  std::map<size_t, std::set<std::string>> by_layer;
  for (Place place : places) {
    while (!place.path.empty() && by_layer[place.layer].insert(place.path).second) {
      place = parent_of(place);
    }
  }
  for (const auto& wanted : by_layer) {
    backend_.scan_paths(wanted.first, wanted.second, [&](const std::string& path) {
      const Place place{wanted.first, path};
      // What a deleted folder held is recorded with it, or it would count as the user's later work.
      const bool is_deleted_with_folder =
          findings_.tracked.contains(parent_of(place)) &&
          backend_.view(place.layer).stat(sandbox::parent_of(path)).kind != Kind::folder;
      return (wanted.second.contains(path) || is_deleted_with_folder) && visit(place);
    });
  }
  return std::move(findings_);
}

/// Returns whether to look below the place too.
bool Discovery::visit(const Place& place) {
  auto [part, git_folder] = classify_git_path(backend_, place);
  // A running git may be half way through writing its data, which waits for a later scan.
  if (part != GitPart::none && writers_.is_foreground_running()) return false;
  // A lock may be a background command's, which would break without it.
  if (part == GitPart::temporary && writers_.is_any_running()) {
    findings_.has_git_lock = findings_.has_git_lock || place.path.ends_with(".lock");
    return false;
  }
  if (is_users_own(place)) part = GitPart::needless;
  if (part == GitPart::inert) return track(place, Role::git, std::move(git_folder));
  if (part != GitPart::none) {
    findings_.unwanted.push_back(place);
    if (part == GitPart::unsafe) findings_.unsafe.push_back(place);
    return false;
  }
  if (const auto guard = protected_group(place.path))
    return track(place, Role::protected_path, std::string(*guard));
  const auto known = entries_.find(place);
  const bool was_output = known != entries_.end() && known->second.role == Role::output;
  const auto group =
      outputs_[place.layer].output_group(place.path, was_output ? last_sync_ - clock_tick : Time());
  // A copy of the user's own file is nobody's output, even once they ignore it.
  const bool is_users_copy = known != entries_.end() && !was_output && known->second.is_live_copy &&
                             !known->second.is_changed();
  if (group && !is_users_copy && !holds_pinned(entries_, place) && !is_under_file(place))
    return track(place, Role::output, *group);
  return track(place, Role::ordinary, "");
}

bool Discovery::is_ordinary(const Place& place) {
  return !backend_.layers()[place.layer].is_git_folder && !protected_group(place.path) &&
         !outputs_[place.layer].output_group(place.path);
}

bool Discovery::is_ignored(const Place& place, bool is_folder) {
  Outputs& outputs = outputs_[place.layer];
  return is_folder ? outputs.is_output_folder(place.path) : outputs.is_output_file(place.path);
}

bool Discovery::track(const Place& place, Role role, std::string group) {
  findings_.tracked.insert(place);
  if (role == Role::output) track_output(place);
  Entry& entry = role == Role::output ? entries_.at(place) : require_entry(place, true);
  entry.role = role;
  entry.group = std::move(group);
  return role != Role::output && !is_too_deep(place);
}

void Discovery::track_output(const Place& place) {
  const auto known = entries_.find(place);
  if (known == entries_.end() || known->second.role != Role::output) {
    const Time since = inherited_since(place);
    entries_[place] = Entry{{.base = {.kind = backend_.real(place.layer).stat(place.path).kind},
                             .since = since != Time() ? since : last_sync_,
                             .by_command = true}};
  }
  entries_.at(place).proposed = {.kind = backend_.view(place.layer).stat(place.path).kind};
}

Entry& Discovery::require_entry(const Place& place, bool by_command) {
  const auto known = entries_.find(place);
  if (known != entries_.end() && known->second.role != Role::output) return known->second;
  Entry entry{{.since = inherited_since(place), .by_command = true}};
  capture_real(place, entry.real);
  const auto index = knows_indexes_ ? indexes_.find(place) : indexes_.end();
  entry.base = entry.proposed =
      index != indexes_.end() ? index->second.version : entry.real.version;
  entry.raced = index == indexes_.end() && has_raced(place, entry, by_command);
  return entries_[place] = std::move(entry);
}

void Discovery::capture_real(const Place& place, CachedStat& cached) {
  capture_real_file(place, cached);
  if (cached.stat.kind == Kind::absent && is_in_git_data(backend_, place))
    cached.version = packed_ref_at(blobs_, backend_.real(place.layer), place.path);
}

void Discovery::capture_real_file(const Place& place, CachedStat& cached) {
  constexpr int attempt_limit = 5;
  const RealSnapshot& snapshot = user_files_.snapshot();
  for (int attempt = 0; attempt < attempt_limit; ++attempt) {
    update_cached(blobs_, backend_.real(place.layer), place.path, cached);
    if (snapshot.is_empty() || snapshot.at(place).stat == cached.stat) return;
    user_files_.look_at(place, started_);
    if (cached.version.is_folder() || !snapshot.covers(place) ||
        snapshot.at(place).stat == cached.stat)
      return;
  }
}

/// A path that was output until now keeps that output's time, since no review has seen it yet.
Time Discovery::inherited_since(Place place) const {
  for (; !place.path.empty(); place = parent_of(place)) {
    const auto entry = entries_.find(place);
    if (entry != entries_.end()) return entry->second.since;
  }
  return {};
}

/// Whether the base may not be what the agent saw, and nothing can tell what that was. Call this
/// after copying the base, so that a save during the copy counts too.
bool Discovery::has_raced(const Place& place, const Entry& entry, bool by_command) const {
  const sandbox::Stat real = backend_.real(place.layer).stat(place.path);
  if (real.kind == Kind::folder && backend_.view(place.layer).stat(place.path).kind == Kind::folder)
    return false;
  const Time since = by_command ? writers_.missed_since().value_or(last_sync_) : last_sync_;
  // The tracker finds the base among the saves, which do not keep the text of git's data.
  if (entry.since == Time() && user_files_.snapshot().covers(place))
    return is_in_git_data(backend_, place) && user_files_.history().has_save_after(place, since);
  if (real.kind == Kind::absent) return false;
  // What the user moves into a folder keeps its old times below the top.
  const auto parent = entries_.find(parent_of(place));
  const bool parent_raced = parent != entries_.end() && parent->second.raced;
  return real.changed > (entry.since != Time() ? std::min(entry.since, since) : since) ||
         parent_raced || backend_.is_behind(place);
}

/// Deleting a folder deletes the files that it held at the time: not what the user puts there
/// later, and not a socket or FIFO, which undo could not bring back.
bool Discovery::is_users_own(const Place& place) const {
  if (entries_.contains(place) || backend_.view(place.layer).stat(place.path).kind != Kind::absent)
    return false;
  if (backend_.real(place.layer).stat(place.path).kind == Kind::special) return true;
  const auto parent = entries_.find(parent_of(place));
  return parent != entries_.end() && parent->second.base.is_folder() &&
         !parent->second.proposed.is_folder();
}

/// A file can only take a folder's place if the ignored content goes too, in plain sight.
bool Discovery::is_under_file(Place place) const {
  Kind kind = Kind::absent;
  while (kind == Kind::absent && !(place = parent_of(place)).path.empty()) {
    kind = backend_.view(place.layer).stat(place.path).kind;
  }
  return kind == Kind::file || kind == Kind::symlink;
}

Version Discovery::capture_users_index(const Place& place) {
  CachedStat& real = real_indexes_[place];
  update_cached(blobs_, backend_.real(place.layer), place.path, real);
  return real.version;
}

bool Discovery::remember_users_index(const Place& place) {
  CachedStat shown = indexes_.at(place);
  update_cached(blobs_, backend_.view(place.layer), place.path, shown);
  if (shown.version.blob != capture_users_index(place).blob) return false;
  indexes_.at(place) = shown;
  return true;
}

void Discovery::remember_indexes() {
  knows_indexes_ = true;
  for (const sandbox::Layer& layer : backend_.layers()) {
    const auto repository =
        layer.is_git_folder ? std::nullopt : sandbox::repository_around(layer.path);
    if (!repository) continue;
    std::vector<sandbox::GitLayout> repositories = sandbox::submodules_of(*repository);
    repositories.push_back(*repository);
    for (const sandbox::GitLayout& each : repositories) {
      if (const auto place =
              sandbox::locate(backend_.layers(), sandbox::join(each.git_folder, "index")))
        update_cached(blobs_, backend_.view(place->layer), place->path, indexes_[*place]);
    }
  }
}

}  // namespace galley::changes
