#include "changes/tracking/live_view.hpp"

#include <algorithm>
#include <system_error>

#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// After a larger checkout, a watcher has had events enough, and a refresh shows the rest.
constexpr size_t optional_copies_limit = 1000;
/// A path can differ for good, as when a command keeps a hidden file open.
constexpr int times_missed_limit = 40;

bool is_replaced_folder(const Difference& difference) {
  const sandbox::Stat& before = difference.before.stat;
  const sandbox::Stat& after = difference.after.stat;
  return before.kind == Kind::folder && (after.kind != Kind::folder || after.inode != before.inode);
}

/// A running command's work has no entry yet, so only the back end knows of it.
bool is_in_draft(sandbox::DraftBackend& backend, const Place& place) {
  bool is_found = false;
  backend.scan({place.layer, ""}, [&](const std::string& path) {
    is_found = is_found || path == place.path;
    return path != place.path && sandbox::is_within(place.path, path);
  });
  return is_found;
}

/// Lists a folder and all below it, parents first.
void add_tree(const Tree& view, const sandbox::Child& top, std::vector<sandbox::Child>& paths) {
  paths.push_back(top);
  if (top.stat.kind != Kind::folder) return;
  for (const auto& [name, stat] : view.children(top.name)) {
    add_tree(view, {sandbox::join(top.name, name), stat}, paths);
  }
}

/// Returns false if a command has written among the paths since they were listed.
bool remove_listed(const Blobs& blobs, const Tree& view, const std::vector<sandbox::Child>& paths) {
  try {
    for (const auto& [path, seen] : paths | std::views::reverse) {
      replace_in_view(blobs, view, path, seen, {});
    }
    return true;
  } catch (const std::system_error& failure) {
    return failure.code().value() != EBUSY && failure.code().value() != ENOTEMPTY;
  }
}

}  // namespace

bool LiveView::must_copy(const Place& place) const {
  const auto is_in_use = [this](const auto& entry) { return held_.is_in_use(entry.first); };
  if (held_.is_in_use(place) || std::ranges::any_of(below(entries_, place), is_in_use)) return true;
  const auto entry = entries_.find(place);
  const bool is_ordinary = entry == entries_.end() || entry->second.role == Role::ordinary;
  return is_ordinary && held_.is_in_watched_folder(place);
}

/// Replacing a hidden or protected path would take away the mount that guards it.
bool LiveView::may_copy(const Place& place) {
  return !user_files_.is_hidden(place) && discovery_.is_ordinary(place);
}

std::optional<sandbox::Stat> LiveView::stat_if_unwritten(const Place& place) {
  const Tree& view = backend_.view(place.layer);
  const auto entry = entries_.find(place);
  if (entry == entries_.end() || entry->second.role == Role::output) {
    const sandbox::Stat shown = view.stat(place.path);
    const bool is_written = entry == entries_.end() && shown.kind != Kind::folder &&
                            shown.kind != Kind::absent && is_in_draft(backend_, place);
    return is_written ? std::nullopt : std::optional(shown);
  }
  CachedStat shown = entry->second.view;
  update_cached(blobs_, view, place.path, shown);
  const bool is_recorded = shown.version.is_folder() ||
                           as_proposal(shown.version, entry->second.base) == entry->second.proposed;
  return is_recorded ? std::optional(shown.stat) : std::nullopt;
}

bool LiveView::copy_real(const Place& place, const sandbox::Stat& seen) {
  const Tree& view = backend_.view(place.layer);
  CachedStat real;
  CachedStat shown;
  discovery_.capture_real(place, real);
  update_cached(blobs_, view, place.path, shown);
  if (!real.version.is_known() ||
      (shown.version.is_folder() && (real.version.is_folder() || !view.list(place.path).empty())))
    return false;
  add_folders(parent_of(place));
  // Without an entry, the draft has no copy yet, and the file's watchers have had no event.
  if (shown.version != real.version || !entries_.contains(place))
    replace_in_view(blobs_, view, place.path, seen, real.version);
  Entry& entry = entries_[place];
  entry = {{.base = real.version,
            .proposed = real.version,
            .role = entry.role,
            .group = entry.group,
            .pinned = entry.pinned},
           real};
  held_.let_go(place);
  entries_.at(place).is_live_copy = true;
  return true;
}

/// A write copies the folders above it into the draft, which must not look like the agent's work.
void LiveView::add_folders(const Place& place) {
  if (place.path.empty() || entries_.contains(place)) return;
  add_folders(parent_of(place));
  const Version folder = blobs_.capture(backend_.view(place.layer), place.path);
  if (!folder.is_folder()) return;
  entries_[place] = Entry{{.base = folder, .proposed = folder}};
  entries_.at(place).is_live_copy = true;
}

/// The view shows a new folder by itself. Setting its time tells the watchers of its parent.
void LiveView::announce_folder(const Place& folder, Time modified) {
  add_folders(folder);
  backend_.view(folder.layer).set_modified(folder.path, modified);
}

/// Returns the metadata of the view's file if that is still one of the user's own, and not one that
/// a command has written.
std::optional<sandbox::Stat> LiveView::stat_if_untouched(const Place& place,
                                                         const Difference& difference) const {
  const sandbox::Stat shown = backend_.view(place.layer).stat(place.path);
  const auto shows = [&](const sandbox::Stat& real) {
    return shown.kind == real.kind && shown.size == real.size && shown.modified == real.modified;
  };
  const auto entry = entries_.find(place);
  const bool is_untouched = entry != entries_.end()
                                ? !entry->second.is_changed() && shown == entry->second.view.stat
                                : shown.kind == Kind::absent || shows(difference.before.stat) ||
                                      shows(difference.after.stat);
  return is_untouched ? std::optional(shown) : std::nullopt;
}

void LiveView::show_removed(const Differences& differences) {
  if (!held_.is_overlay()) return;
  for (const auto& [place, difference] : differences | std::views::reverse) {
    if (difference.before.stat.kind == Kind::absent || !must_copy(place) || !may_copy(place))
      continue;
    if (is_replaced_folder(difference)) {
      try_on(place, [&, &folder = place] { remove_folder(folder); });
    } else if (difference.after.stat.kind == Kind::absent) {
      if (const auto seen = stat_if_untouched(place, difference))
        try_on(place, [&, &file = place] { remove_file(file, *seen); });
    }
  }
}

void LiveView::remove_file(const Place& place, const sandbox::Stat& seen) {
  const Tree& view = backend_.view(place.layer);
  held_.let_go(place);
  if (view.stat(parent_of(place).path).kind != Kind::folder) return;
  add_folders(parent_of(place));
  // If the view has already lost the file, there has to be one to remove, for the event.
  if (seen.kind == Kind::absent && !view.create_exclusive(place.path, "")) return;
  const sandbox::Stat removed = seen.kind == Kind::absent ? view.stat(place.path) : seen;
  if (seen.kind == Kind::absent && removed.size > 0) return;
  replace_in_view(blobs_, view, place.path, removed, {});
  entries_[place] = {};
  entries_.at(place).is_live_copy = true;
}

/// While a watch keeps the old folder alive in the overlay, it cannot be shown under its new name.
void LiveView::remove_folder(const Place& folder) {
  const Tree& view = backend_.view(folder.layer);
  std::vector<sandbox::Child> shown;
  add_tree(view, {folder.path, view.stat(folder.path)}, shown);
  if (holds_no_change(folder)) {
    add_folders(parent_of(folder));
    if (remove_listed(blobs_, view, shown)) {
      backend_.release_all(folder);
      const auto children = below(entries_, folder);
      entries_.erase(children.begin(), children.end());
      entries_.erase(folder);
    }
  }
  held_.let_go(folder);
}

bool LiveView::holds_no_change(const Place& folder) {
  const auto is_unchanged = [&](const std::string& path) {
    const auto entry = entries_.find({folder.layer, path});
    if (entry == entries_.end() || entry->second.is_changed()) return false;
    return blobs_.capture(backend_.view(folder.layer), path) == entry->second.proposed;
  };
  if (!is_in_draft(backend_, folder)) return true;
  bool is_clean = is_unchanged(folder.path);
  backend_.scan(folder,
                [&](const std::string& path) { return is_clean = is_clean && is_unchanged(path); });
  return is_clean;
}

void LiveView::show_saved(const Differences& differences) {
  if (!held_.is_overlay()) return;
  size_t optional_copies = 0;
  for (const auto& [place, difference] : differences) {
    const sandbox::Stat& saved = difference.after.stat;
    if (saved.kind == Kind::absent || entries_.contains(place) || !must_copy(place)) continue;
    const bool is_wanted =
        held_.is_in_use(place) ||
        (++optional_copies <= optional_copies_limit && difference.after.content) ||
        saved.kind == Kind::folder;
    const auto parent = entries_.find(parent_of(place));
    const bool has_folder = parent == entries_.end() || parent->second.proposed.is_folder();
    if (!is_wanted || !has_folder || !may_copy(place)) {
      if (saved.kind != Kind::folder) held_.let_go(place);
    } else if (saved.kind == Kind::folder && !held_.is_in_replaced_folder(place)) {
      try_on(place, [&, &folder = place] { announce_folder(folder, saved.modified); });
    } else if (const auto seen = stat_if_untouched(place, difference)) {
      try_on(place, [&, &file = place] { copy_real(file, *seen); });
    }
  }
}

bool LiveView::is_missed(const Place& place) const {
  if (entries_.contains(place) || user_files_.is_git_data(place)) return false;
  for (Place above = parent_of(place); !above.path.empty(); above = parent_of(above)) {
    const auto entry = entries_.find(above);
    if (entry == entries_.end()) continue;
    if (entry->second.role != Role::ordinary || !entry->second.proposed.is_folder()) return false;
  }
  const sandbox::Stat shown = backend_.view(place.layer).stat(place.path);
  const sandbox::Stat real = backend_.real(place.layer).stat(place.path);
  return shown.kind != real.kind || (real.kind != Kind::folder && shown.modified != real.modified);
}

void LiveView::note_missed(const Differences& differences) {
  if (!held_.is_overlay()) return;
  for (const auto& [place, difference] : differences) {
    if (is_missed(place) && ++times_missed_[place] < times_missed_limit) {
      missed_.insert_or_assign(place, difference);
    } else {
      missed_.erase(place);
      times_missed_.erase(place);
    }
  }
}

bool LiveView::shows_latest_save(const Place& place) const {
  const sandbox::Stat saved = user_files_.snapshot().at(place).stat;
  if (saved.kind != Kind::file || user_files_.is_git_data(place)) return false;
  const auto entry = entries_.find(place);
  if (entry == entries_.end())
    return backend_.view(place.layer).stat(place.path).modified == saved.modified;
  return entry->second.base == entry->second.real.version && !entry->second.raced;
}

bool LiveView::update_open_files() {
  bool has_any = false;
  for (const Place& place : held_.outdated_files()) {
    const bool has_own_version = entries_.contains(place) || held_.is_open_for_writing(place);
    if (has_own_version || !may_copy(place)) continue;
    const auto seen = stat_if_unwritten(place);
    if (!seen) continue;
    try_on(place, [&] { copy_real(place, *seen); });
    has_any = true;
  }
  return has_any;
}

bool LiveView::release_idle_copies() {
  std::vector<Place> copies;
  for (auto& [place, entry] : entries_ | std::views::reverse) {
    entry.is_live_copy = entry.is_live_copy && !entry.is_changed() && !entry.beneath_buffer;
    if (entry.is_live_copy) copies.push_back(place);
  }
  bool has_released = false;
  for (const Place& place : copies) {
    if (must_copy(place) || !backend_.release(place)) continue;
    entries_.erase(place);
    has_released = true;
  }
  return has_released;
}

}  // namespace galley::changes
