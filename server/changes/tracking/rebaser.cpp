#include "changes/tracking/rebaser.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "changes/diff/hunks.hpp"
#include "changes/diff/merge.hpp"
#include "changes/diff/similarity.hpp"
#include "changes/git/git_merge.hpp"
#include "changes/git/ref_files.hpp"
#include "changes/git/seen_commits.hpp"
#include "changes/git/upstreams.hpp"
#include "changes/saves/moved_files.hpp"
#include "changes/tracking/hard_links.hpp"
#include "changes/tracking/view_writer.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

FileIdentity identity_of(const sandbox::Stat& stat) {
  return {stat.inode, stat.changed};
}

bool is_plain_addition(const Entry& entry) {
  return entry.role == Role::ordinary && !entry.base.exists() && entry.proposed.is_file() &&
         !entry.is_in_conflict();
}

/// The agent has removed a file, perhaps to rename it, and the user has edited it since.
bool is_edited_removal(const Entry& entry) {
  return entry.role == Role::ordinary && entry.base.is_file() && entry.base.size > 0 &&
         !entry.proposed.exists() && entry.real.version.is_file() &&
         entry.current() != entry.base && !entry.raced;
}

/// Returns the new file that the agent has made of a removed one, edited or not.
std::optional<Place> rename_target(Similarity& similarity, const Entries& entries,
                                   const Place& place, const Version& removed) {
  constexpr size_t same_content = 101;
  std::vector<Place> targets;
  size_t best = 1;
  for (const auto& [target, entry] : entries) {
    if (!is_plain_addition(entry) || target.layer != place.layer) continue;
    const size_t score = entry.proposed.blob == removed.blob
                             ? same_content
                             : similarity.between(removed, entry.proposed);
    if (score > best) targets.clear();
    best = std::max(best, score);
    if (score == best) targets.push_back(target);
  }
  const std::string_view name = sandbox::name_of(place.path);
  if (targets.size() > 1)
    std::erase_if(targets,
                  [&](const Place& target) { return sandbox::name_of(target.path) != name; });
  return targets.size() == 1 ? std::optional(targets.front()) : std::nullopt;
}

bool has_lost_its_file(const Entry& entry) {
  return entry.role == Role::ordinary && entry.base.is_file() && entry.proposed.is_file() &&
         entry.is_changed() && !entry.current().exists() && !entry.is_known_deleted;
}

/// Each line starts with the `+` or `-` of a diff. Blank ones are left out.
std::set<std::string> lines_changed_between(const Blobs& blobs, const Version& before,
                                            const Version& after) {
  std::set<std::string> lines;
  for (const Hunk& hunk : diff_lines(blobs.read_text(before), blobs.read_text(after), 0)) {
    for (const auto& [origin, text] : hunk.lines) {
      if (!trim(text).empty()) lines.insert(origin + std::string(trim(text)));
    }
  }
  return lines;
}

/// Whether the disk has gained a line that had landed, or any of the user's own typing. The removal
/// of a line proves nothing about a landing, since a pull may replace that same line.
bool has_lines_of_buffer(const Blobs& blobs, const Entry& entry, const Version& old_disk) {
  const std::set<std::string> landed = lines_changed_between(blobs, old_disk, entry.base);
  const std::set<std::string> typed =
      lines_changed_between(blobs, entry.base, entry.last_buffer.value_or(entry.base));
  return std::ranges::any_of(
      lines_changed_between(blobs, old_disk, entry.real.version), [&](const std::string& line) {
        return typed.contains(line) || (line.starts_with('+') && landed.contains(line));
      });
}

/// Whether the file on disk has changed with nothing of the buffer in it, as in a pull. The lines
/// have to tell, since the editor's list of buffers may be older than the change.
bool has_changed_beside_buffer(const Blobs& blobs, const Entry& entry, const Version& old_disk) {
  const Version& disk = entry.real.version;
  if (!old_disk.is_file()) return false;
  if (!disk.is_file()) return true;
  const auto with_buffer = merge(blobs, old_disk, entry.base, disk);
  if (!with_buffer) return !has_lines_of_buffer(blobs, entry, old_disk);
  return with_buffer != disk && merge(blobs, entry.base, old_disk, disk) == disk;
}

}  // namespace

std::string notice_name(const sandbox::DraftBackend& backend, const Place& place) {
  return place.layer == 0 ? place.path
                          : sandbox::join(backend.layers().at(place.layer).path, place.path);
}

void Rebaser::observe(const Place& place, Entry& entry, std::optional<Time> since) {
  if (entry.role == Role::output) return;
  // This is about the save that the base already includes. A later save is merged as usual.
  const bool may_be_stale =
      since && entry.real.version.is_file() && entry.real.stat.changed > *since;
  parts_.discovery.capture_real(place, entry.real);
  if (entry.real.version.is_file()) entry.last_seen = identity_of(entry.real.stat);
  update_cached(parts_.blobs, parts_.backend.view(place.layer), place.path, entry.view);
  // A further write to a page of a memory map leaves the file's metadata as it is.
  if (parts_.held.is_open_for_writing(place)) entry.view.is_reliable = false;
  if (entry.beneath_buffer && entry.beneath_buffer != entry.real.version &&
      !has_changed_beside_buffer(parts_.blobs, entry, *entry.beneath_buffer)) {
    entry.beneath_buffer.reset();
    entry.with_unsaved_lines.reset();
  }
  entry.is_merge_postponed = false;
  entry.is_known_deleted = entry.is_known_deleted && !entry.real.version.exists();
  const Version shown = as_proposal(entry.view.version, entry.base);
  if (shown != entry.proposed && entry.role != Role::git) {
    absorbed_.forget(place);
    if (parts_.writers.is_foreground_running() && !shown.is_folder()) unfinished_.insert(place);
    if (entry.real.stat.links > 1 && shown.is_file())
      edited_links_.try_emplace(place, entry.proposed);
    if (!parts_.user_files.snapshot().covers(place)) {
      entry.raced = entry.raced || may_be_stale;
    } else if (since && shown.is_known()) {
      find_base(place, entry, shown, *since);
    }
  }
  if (shown != entry.proposed && parts_.writers.has_guest())
    entry.base = parts_.shown_indexes.base_of(place, entry.view).value_or(entry.base);
  entry.proposed = shown;
  if (entry.is_changed()) return;
  entry.since = {};
  entry.needs_answer = entry.torn = false;
}

void Rebaser::note_dropped(const Place& place) {
  const auto entry = parts_.entries.find(place);
  if (entry != parts_.entries.end() && entry->second.is_changed() &&
      entry->second.proposed.is_file())
    dropped_[place] = {entry->second.base, entry->second.proposed};
}

void Rebaser::find_base(const Place& place, Entry& entry, const Version& written, Time since) {
  if (const auto dropped = dropped_.extract(place)) {
    const auto& [base, proposed] = dropped.mapped();
    if (lines_between(parts_.blobs, proposed, written) <
        lines_between(parts_.blobs, entry.base, written)) {
      entry.base = base;
      entry.needs_answer = true;
      return;
    }
  }
  SaveHistory& history = parts_.user_files.history();
  if (!entry.is_changed()) entry.base = history.completed(place, entry.base);
  // The command may have read the file since this sync began.
  history.note_reads(
      [&](const Place& other) { return other != place && parts_.entries.contains(other); });
  const FoundBase found =
      history.find_base(place, entry.base, written, since, parts_.writers.has_guest());
  // An older background command may be what wrote the file, and not the command that has just run.
  const bool may_be_older =
      found.version == entry.base && history.lacks_any_save(place, entry.base, written);
  entry.needs_answer = entry.needs_answer || found.is_doubtful || may_be_older;
  if (!found.version.is_known()) {
    entry.raced = true;
    return;
  }
  entry.base = found.version;
  if (found.stat && !entry.real.version.is_file()) entry.last_seen = identity_of(*found.stat);
  if (found.lacks_save && written.is_file()) {
    parts_.notices.add(
        store::Reader::model,
        fmt::format("The user changed {} while a command was writing it. Their change is kept.",
                    notice_name(parts_.backend, place)));
  }
}

void Rebaser::rebase(const Place& place, Entry& entry) {
  // Two versions that cannot be read need not be the same.
  if (entry.role == Role::output || !entry.proposed.is_known()) return;
  if (entry.role == Role::git) return rebase_git_data(place, entry);
  rebase_beneath_buffer(place, entry);
  const Version current = entry.current();
  if (entry.raced) {
    entry.base = current;
    entry.raced = entry.proposed != current;
    return;
  }
  if (current == entry.base || is_being_saved(place, entry)) return;
  const AbsorbedChanges::Change old{entry.base, entry.proposed};
  const bool is_settled = !entry.is_changed() || entry.proposed == current;
  const auto merged = is_settled ? current : merge(parts_.blobs, old.base, old.proposed, current);
  if (!merged) return;
  // Replacing the file would lose what the command has yet to write. A landing merges by itself.
  entry.is_merge_postponed = true;
  if (parts_.held.is_open_for_writing(place) && merged != entry.proposed) return;
  const bool is_lossy =
      entry.is_changed() && merge(parts_.blobs, current, *merged, old.base) != old.proposed;
  if (is_lossy) absorbed_.add(place, old);
  if (merged == current) {
    follow_user(place, entry);
  } else {
    propose(place, current, *merged);
  }
}

/// Merges a change on disk that was not the buffer's save into an entry that is based on a buffer.
void Rebaser::rebase_beneath_buffer(const Place& place, Entry& entry) {
  const Version disk = entry.real.version;
  const Version old_disk = entry.beneath_buffer.value_or(disk);
  if (old_disk == disk || parts_.held.is_open_for_writing(place)) return;
  const Version old_typed = entry.with_unsaved_lines.value_or(old_disk);
  const auto typed = merge(parts_.blobs, old_disk, old_typed, disk);
  const auto base = merge(parts_.blobs, old_disk, entry.base, disk);
  const auto proposed = merge(parts_.blobs, old_disk, entry.proposed, disk);
  if (typed && base && proposed) {
    propose(place, *base, *proposed);
    entry.beneath_buffer = disk;
    if (entry.with_unsaved_lines) entry.with_unsaved_lines = typed;
    return;
  }
  // What had landed in the buffer becomes a part of the conflict, so that it is not lost.
  entry.base = old_typed;
  entry.needs_answer = true;
  entry.beneath_buffer.reset();
  entry.with_unsaved_lines.reset();
}

/// Moves the base of a ref or an index up to a commit that the user has made while commands ran, if
/// the draft's git has gone on from that.
void Rebaser::base_on_seen_commit(const Place& place, Entry& entry, const GitFile& file) {
  const Version current = entry.current();
  if (entry.raced && has_moved_on_from(file, entry.group, current)) {
    entry.base = current;
    entry.raced = false;
    entry.last_merged.reset();
  }
  const auto log = head_log_beside(place.path);
  if (!log || entry.base == current || last_base_from_commit_ == std::pair(entry.base, current) ||
      !parts_.user_files.history().has_save_after({place.layer, *log}, Time::min()))
    return;
  const auto commit = users_commit_in_draft(file);
  if (!commit) return;
  entry.base = index_with_commit(file, entry.group, entry.base, current, *commit);
  entry.last_merged.reset();
  last_base_from_commit_ = {entry.base, current};
}

void Rebaser::rebase_git_data(const Place& place, Entry& entry) {
  if (parts_.held.is_open_for_writing(place)) return;
  const GitFile file{parts_.blobs, place.path, parts_.backend.real(place.layer),
                     parts_.backend.view(place.layer)};
  base_on_seen_commit(place, entry, file);
  const Version current = entry.current();
  const Version proposed = entry.proposed;
  if (entry.last_merged == std::pair(proposed, current)) return;
  const bool is_config = place.path == sandbox::join(entry.group, "config");
  std::optional<Version> merged;
  if (same_git_data(file, current, proposed) ||
      (entry.raced && prefers_users_version(place.path))) {
    merged = current;
  } else if (entry.raced && is_reflog(place.path) && proposed.is_file() && current.is_file()) {
    // The base is unknown, so each side keeps all its lines.
    merged = parts_.blobs.keep(
        union_of_logs(parts_.blobs.read(current), parts_.blobs.read(proposed)), current.mode);
  } else if (!entry.raced || is_config) {
    merged = merge_git_data(file, entry.base, proposed, current);
  }
  if (is_config && merged && entry.base == current &&
      !has_same_settings(parts_.blobs, proposed, *merged))
    filtered_configs_.push_back(place);
  entry.raced = entry.raced && !merged;
  if (merged == current && !(current.is_folder() && entry.base.is_folder()))
    return follow_user(place, entry);
  if (merged) propose(place, current, *merged);
  entry.last_merged = {entry.proposed, current};
}

bool Rebaser::is_being_saved(const Place& place, const Entry& entry) const {
  return entry.base.is_file() && entry.is_changed() && !entry.real.version.exists() &&
         parts_.backend.real(place.layer).stat(backup_name(place.path)).inode ==
             entry.last_seen.inode &&
         entry.last_seen.inode != 0;
}

/// The draft has nothing to add to what the user now has at this place.
void Rebaser::follow_user(const Place& place, Entry& entry) {
  const Version current = entry.real.version;
  // A running command may have written the file since it was observed.
  const sandbox::Stat shown = parts_.backend.view(place.layer).stat(place.path);
  if (shown.kind != Kind::folder && shown != entry.view.stat) return;
  if (release(place, shown)) return;
  // A folder that holds changes has to stay, and is now a change itself unless the user has one.
  entry.is_merge_postponed = false;
  entry.base = current;
  entry.raced = current.exists() && !current.is_folder();
  if (current.is_folder()) propose(place, current, current);
}

bool Rebaser::release(const Place& place, const sandbox::Stat& seen) {
  if (parts_.live_view.must_copy(place)) return parts_.live_view.copy_real(place, seen);
  const bool is_released = parts_.writers.may_be_writing()
                               ? parts_.backend.release_unless_written(place, seen)
                               : parts_.backend.release(place);
  if (!is_released) return false;
  parts_.entries.erase(place);
  return true;
}

void Rebaser::propose(const Place& place, const Version& base, const Version& proposed) {
  Entry& entry = parts_.entries.at(place);
  if (proposed != entry.proposed)
    replace_in_view(parts_.blobs, parts_.backend.view(place.layer), place.path, entry.view.stat,
                    proposed);
  entry.base = base;
  entry.proposed = proposed;
  entry.is_merge_postponed = false;
}

void Rebaser::reopen(const Place& place, const Version& base, const Version& proposed,
                     Overwrite overwrite) {
  parts_.user_files.history().forget(place);
  edited_links_[place] = base;
  Record record{.base = base, .proposed = proposed, .pinned = true, .needs_answer = true};
  if (const auto old = parts_.entries.find(place); old != parts_.entries.end())
    record.with_unsaved_lines = old->second.with_unsaved_lines;
  put(place, record, overwrite);
}

void Rebaser::put(const Place& place, const Record& record, Overwrite overwrite) {
  try {
    // Until it is prepared, a mirror has only the paths that already have changes.
    parts_.backend.prepare({});
  } catch (const Error& failure) {
    throw std::system_error(ENOSPC, std::generic_category(), failure.what());
  }
  make_changeable(parts_.backend, place);
  const Tree& view = parts_.backend.view(place.layer);
  if (overwrite == Overwrite::anything || !parts_.writers.may_be_writing()) {
    put_in_view(parts_.blobs, view, place.path, record.proposed);
  } else if (const auto seen = parts_.live_view.stat_if_unwritten(place)) {
    replace_in_view(parts_.blobs, view, place.path, *seen, record.proposed);
  } else {
    refuse_written(place.path);
  }
  parts_.entries[place] = Entry{record};
}

bool Rebaser::follow_moves() {
  std::vector<MissingFile> missing;
  for (auto& [place, entry] : parts_.entries) {
    if (!has_lost_its_file(entry)) continue;
    entry.is_known_deleted = true;
    missing.push_back({place, entry.last_seen});
  }
  if (missing.empty()) return false;
  bool has_moved = false;
  for (const auto& [from, to] : find_moved_files(parts_.backend, parts_.user_files, missing)) {
    if (parts_.user_files.is_hidden(to) || !parts_.discovery.is_ordinary(to)) continue;
    const auto taken = parts_.entries.find(to);
    if (taken != parts_.entries.end() && taken->second.is_changed()) continue;
    try_on(from, [this, &old_place = from, &new_place = to] { move(old_place, new_place); });
    has_moved = true;
  }
  return has_moved;
}

bool Rebaser::carry_saves_into_renames() {
  Entries& entries = parts_.entries;
  if (std::ranges::none_of(entries | std::views::values, is_edited_removal)) return false;
  Similarity similarity(parts_.blobs);
  bool has_carried = false;
  for (auto& [place, entry] : entries) {
    if (!is_edited_removal(entry)) continue;
    const auto target = rename_target(similarity, entries, place, entry.base);
    if (!target) continue;
    const Version renamed = entries.at(*target).proposed;
    Version saved = entry.real.version;
    saved.mode = renamed.mode;
    const auto merged = merge(parts_.blobs, entry.base, renamed, saved);
    if (!merged) continue;
    try_on(place, [&, &removal = entry] {
      propose(*target, {}, *merged);
      removal.base = removal.real.version;
    });
    has_carried = true;
  }
  return has_carried;
}

void Rebaser::move(const Place& from, const Place& to) {
  put(to, parts_.entries.at(from), Overwrite::only_recorded);
  const auto release_as_observed = [this](const Place& place) {
    return release(place, sandbox::Stat(parts_.entries.at(place).view.stat));
  };
  release_as_observed(from);
  // The folders that the user has moved stayed only for this change.
  for (Place folder = parent_of(from); parts_.entries.contains(folder);
       folder = parent_of(folder)) {
    if (parts_.entries.at(folder).base.exists() || !release_as_observed(folder)) break;
  }
  parts_.notices.add(
      store::Reader::model,
      fmt::format("The user has moved {} to {}. Your change has moved with it.",
                  notice_name(parts_.backend, from), notice_name(parts_.backend, to)));
}

bool Rebaser::update_hard_links() {
  const auto outdated =
      outdated_links(parts_.entries, std::exchange(edited_links_, {}), parts_.user_files);
  for (const auto& [place, source] : outdated) {
    if (parts_.user_files.is_hidden(place) || !parts_.discovery.is_ordinary(place)) continue;
    try_on(place, [this, &name = place, &edited = source] {
      put(name, parts_.entries.at(edited), Overwrite::only_recorded);
    });
  }
  return !outdated.empty();
}

bool Rebaser::restore_absorbed() {
  const auto returned = absorbed_.take_returned(parts_.backend, parts_.blobs, parts_.entries);
  in_writing_order(returned, [this](const Place& place, const AbsorbedChanges::Change& change) {
    if (!try_on(place,
                [&] { reopen(place, change.base, change.proposed, Overwrite::only_recorded); }))
      absorbed_.add(place, change);
  });
  return !returned.empty();
}

}  // namespace galley::changes
