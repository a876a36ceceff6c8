#include "changes/change.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "changes/commits/ref_changes.hpp"
#include "changes/diff/merge.hpp"
#include "changes/diff/renames.hpp"
#include "changes/output/needed_output.hpp"
#include "changes/output/output_names.hpp"
#include "changes/tracking/hard_links.hpp"

namespace galley::changes {
namespace {

constexpr const char* torn_reason = "it may be incomplete, after a power loss or a crash";

bool is_swap(const Entry& entry) {
  return entry.base.exists() && entry.proposed.exists() &&
         entry.base.is_folder() != entry.proposed.is_folder();
}

ChangeKind kind_of(const Entry& entry) {
  if (entry.role == Role::output) return ChangeKind::output;
  if (is_swap(entry)) return ChangeKind::replace;
  if (!entry.base.exists()) return ChangeKind::add;
  return entry.proposed.exists() ? ChangeKind::modify : ChangeKind::remove;
}

/// A folder that only comes or goes with what it holds.
bool is_implied(const Entries& entries, const Place& place, const Entry& entry) {
  const ChangeKind kind = kind_of(entry);
  if (kind != ChangeKind::add && kind != ChangeKind::remove) return false;
  return std::ranges::any_of(below(entries, place),
                             [](const auto& child) { return child.second.is_changed(); });
}

/// The nearest parent that trades places with a file.
std::optional<Place> swap_above(const Entries& entries, Place place) {
  while (!(place = parent_of(place)).path.empty()) {
    const auto parent = entries.find(place);
    if (parent != entries.end() && is_swap(parent->second)) return place;
  }
  return std::nullopt;
}

/// The place of the change that an entry belongs to, if any.
std::optional<Place> group_of(const Entries& entries, const Place& place, const Entry& entry) {
  if (entry.role == Role::git || !entry.is_changed()) return std::nullopt;
  if (entry.role != Role::ordinary) return Place{place.layer, entry.group};
  if (auto swap = swap_above(entries, place)) return swap;
  if (is_implied(entries, place, entry)) return std::nullopt;
  return place;
}

std::optional<ChangeConflict> conflict_of(const Place& place, const Entry& entry) {
  const Version& current = entry.current();
  if (entry.torn) return ChangeConflict{torn_reason, current};
  if (is_too_deep(place))
    return ChangeConflict{fmt::format("it lies below more than {} folders", depth_limit), current};
  if (entry.raced) return ChangeConflict{"you saved it while the agent was changing it", current};
  if (!entry.is_in_conflict()) return std::nullopt;
  return ChangeConflict{describe_conflict(entry.base, entry.proposed, current), current};
}

ChangeConflict git_conflict_of(const Place& place, const Entry& entry) {
  if (entry.torn) return {torn_reason};
  if (!entry.proposed.is_known())
    return {"some of it cannot be read, or holds the path of the draft's copy"};
  return {git_conflict_reason(place.path)};
}

void add_to(Change& change, const Place& place, const Entry& entry) {
  if (place == change.place || entry.role == Role::output) change.kind = kind_of(entry);
  change.files.push_back({place, entry.base, entry.proposed});
  change.is_protected = entry.role == Role::protected_path;
  change.by_command = change.by_command || entry.by_command;
  if (!change.conflict) change.conflict = conflict_of(place, entry);
}

/// Leaves one change for all the names of a file, and that lists the others.
void join_hard_links(const Entries& entries, std::vector<Change>& changes) {
  std::set<Place> listed;
  for (Change& change : changes) {
    if (change.kind != ChangeKind::modify || listed.contains(change.place)) continue;
    change.links = linked_places(entries, change.place);
    listed.insert(change.links.begin(), change.links.end());
  }
  std::erase_if(changes, [&](const Change& change) { return listed.contains(change.place); });
}

std::string revision_of(const Change& change) {
  std::string text;
  for (const auto& [place, before, after] : change.files) {
    text += std::to_string(place.layer) + place.path + '\0';
    // The user's `git status` rewrites their index. What they stage changes the draft's too.
    if (change.kind != ChangeKind::git || !place.path.ends_with("index")) text += to_string(before);
    // A decision on another change in a renamed folder must not make this one look new.
    if (change.kind != ChangeKind::rename || !before.is_folder()) text += to_string(after);
  }
  for (const Place& place : change.links) {
    text += place.path + '\0';
  }
  return hash_of(text);
}

}  // namespace

std::vector<Change> list_changes(const Entries& entries) {
  // Output comes last, and apart from a change to its folder. Caches stand apart from other output.
  std::map<std::tuple<bool, bool, Place>, Change> groups;
  for (const auto& [place, entry] : entries) {
    const auto group = group_of(entries, place, entry);
    if (!group) continue;
    const bool is_output = entry.role == Role::output;
    const bool is_in_cache = is_output && (is_cache(place.path) || is_cache(group->path));
    Change& change = groups[{is_output, is_in_cache, *group}];
    change.place = *group;
    change.is_cache = is_in_cache;
    add_to(change, place, entry);
  }
  std::vector<Change> changes;
  std::ranges::move(std::views::values(groups), std::back_inserter(changes));
  pair_renames(entries, changes);
  join_hard_links(entries, changes);
  add_needed_output(changes);
  for (Change& change : changes) {
    change.revision = revision_of(change);
  }
  return changes;
}

std::vector<Change> list_git_changes(const Entries& entries) {
  std::map<Place, Change> repositories;
  for (const auto& [place, entry] : entries) {
    if (entry.role != Role::git || !entry.is_changed()) continue;
    const Place folder{place.layer, entry.group};
    Change& change =
        repositories
            .try_emplace(folder,
                         Change{.kind = ChangeKind::git, .place = folder, .by_command = true})
            .first->second;
    change.files.push_back({place, entry.base, entry.proposed});
    if (change.conflict || !entry.is_in_conflict()) continue;
    change.conflict = git_conflict_of(place, entry);
  }
  std::vector<Change> changes;
  for (auto& [folder, change] : repositories) {
    change.revision = revision_of(change);
    changes.push_back(std::move(change));
  }
  return changes;
}

std::set<Place> folders_above(const Change& change) {
  std::set<Place> folders;
  for (const FileChange& file : change.files) {
    Place folder = parent_of(file.place);
    while (!folder.path.empty() && folders.insert(folder).second) {
      folder = parent_of(folder);
    }
  }
  return folders;
}

std::vector<Hunk> hunks_of(const Blobs& blobs, const Change& change) {
  if (change.kind != ChangeKind::modify || !change.is_routine()) return {};
  const auto& [place, before, after] = change.files.front();
  if (!before.is_file() || !after.is_file()) return {};
  const Encoding encoding = blobs.encoding_of(before);
  if (encoding == Encoding::binary || encoding != blobs.encoding_of(after)) return {};
  return diff_lines(blobs.read_text(before), blobs.read_text(after));
}

std::string_view name_of(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::add:
      return "add";
    case ChangeKind::modify:
      return "modify";
    case ChangeKind::remove:
      return "delete";
    case ChangeKind::rename:
      return "rename";
    case ChangeKind::replace:
      return "replace";
    case ChangeKind::git:
      return "git";
    case ChangeKind::output:
      break;
  }
  return "output";
}

}  // namespace galley::changes
