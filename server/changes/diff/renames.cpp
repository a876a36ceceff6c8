#include "changes/diff/renames.hpp"

#include <algorithm>

#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// A name and content that more files share than this, as `__init__.py`, says nothing of a move.
constexpr size_t same_files_limit = 8;
/// With more pairs of a removal and an addition than this, only those of one name are compared.
constexpr size_t compared_pairs_limit = 2500;

bool is_plain(const Change& change, ChangeKind kind) {
  return change.kind == kind && change.is_routine() && change.files.size() == 1;
}

Place moved_place(const Place& place, const Place& from, const Place& to) {
  return {to.layer, sandbox::join(to.path, sandbox::relative_to(place.path, from.path))};
}

/// A lone ignored file such as `.env` is an ordinary removal, but output at its new place.
bool is_new_output(const Entries& entries, const Place& place) {
  const auto found = entries.find(place);
  return found != entries.end() && found->second.role == Role::output &&
         !found->second.base.exists();
}

std::string name_and_version(const Place& place, const Version& version) {
  return std::to_string(place.layer) + to_string(version) + '/' +
         std::string(sandbox::name_of(place.path));
}

/// Finds each folder that is gone, and at least half of whose files are now in one other folder.
class FolderPairer {
 public:
  FolderPairer(const Entries& entries, std::vector<Change>& changes) : entries_(entries) {
    for (Change& change : changes) {
      if (change.needs_review()) changes_.emplace(change.place, &change);
      if (is_plain(change, ChangeKind::add))
        added_[name_and_version(change.place, change.files.front().after)].push_back(change.place);
    }
  }

  /// Leaves no files in the changes that it has joined.
  void run() {
    for (const auto& [place, change] : changes_) {
      if (is_plain(*change, ChangeKind::remove)) count_votes(change->files.front());
    }
    std::vector<std::pair<Move, size_t>> likely;
    for (const auto& [move, votes] : votes_) {
      if (votes >= least_votes(move) && 2 * votes >= removed_files_.at(move.first))
        likely.emplace_back(move, votes);
    }
    // Of equals, the outer folder stays first.
    std::ranges::stable_sort(likely, std::greater(), &std::pair<Move, size_t>::second);
    for (const auto& [move, votes] : likely) {
      join_move(move.first, move.second);
    }
  }

 private:
  using Move = std::pair<Place, Place>;

  bool is_gone(const Place& folder) const {
    const auto found = entries_.find(folder);
    return found != entries_.end() && found->second.role == Role::ordinary &&
           found->second.base.is_folder() && !found->second.proposed.exists();
  }

  /// The new folder may exist because one of the changes in it has landed. But one file that goes
  /// to an existing folder is better called a rename of that file.
  size_t least_votes(const Move& move) const {
    const auto target = entries_.find(move.second);
    return target != entries_.end() && !target->second.base.exists() ? 1 : 2;
  }

  void count_votes(const FileChange& removed) {
    if (removed.before.is_folder()) return;
    const std::vector<Place>& targets = added_[name_and_version(removed.place, removed.before)];
    if (targets.size() > same_files_limit) return;
    for (Place folder = parent_of(removed.place); is_gone(folder); folder = parent_of(folder)) {
      ++removed_files_[folder];
    }
    for (const Place& target : targets) {
      vote(parent_of(removed.place), parent_of(target));
    }
  }

  void vote(const Place& from, const Place& to) {
    if (!is_gone(from) || to.path.empty() || sandbox::is_within(from.path, to.path)) return;
    ++votes_[{from, to}];
    if (sandbox::name_of(from.path) == sandbox::name_of(to.path))
      vote(parent_of(from), parent_of(to));
  }

  Change* addition_of(const Place& place, const Version& version) const {
    const auto found = changes_.find(place);
    const bool is_same = found != changes_.end() && is_plain(*found->second, ChangeKind::add) &&
                         found->second->files.front().after == version;
    return is_same ? found->second : nullptr;
  }

  void join_move(const Place& from, const Place& to) {
    std::vector<Change*> removals;
    std::vector<Change*> additions;
    bool leaves_changes = false;
    for (const auto& [place, change] : below(changes_, from)) {
      const Place target = moved_place(place, from, to);
      const bool is_removal = is_plain(*change, ChangeKind::remove);
      Change* addition = is_removal ? addition_of(target, change->files.front().before) : nullptr;
      if (addition != nullptr) additions.push_back(addition);
      if (addition != nullptr || (is_removal && is_new_output(entries_, target))) {
        removals.push_back(change);
      } else {
        leaves_changes = true;
      }
    }
    if (additions.empty()) return;
    const Version& folder = entries_.at(from).base;
    Change rename{.kind = ChangeKind::rename,
                  .place = to,
                  .files = {{from, folder, leaves_changes ? folder : Version{}}}};
    take_files(rename, removals);
    take_files(rename, additions);
    *additions.front() = std::move(rename);
  }

  static void take_files(Change& rename, const std::vector<Change*>& parts) {
    for (Change* part : parts) {
      rename.files.push_back(std::move(part->files.front()));
      rename.by_command = rename.by_command || part->by_command;
      part->files.clear();
    }
  }

  const Entries& entries_;
  std::map<Place, Change*> changes_;
  std::map<std::string, std::vector<Place>> added_;
  /// These two count, for each folder that is gone, its files and those found in another folder.
  std::map<Place, size_t> removed_files_;
  std::map<Move, size_t> votes_;
};

/// The content of a plain addition or removal, by which the two halves of a rename are paired.
std::optional<std::string> rename_key(const Change& change, ChangeKind kind) {
  if (!is_plain(change, kind)) return std::nullopt;
  const FileChange& file = change.files.front();
  const Version& version = kind == ChangeKind::add ? file.after : file.before;
  if (!version.is_file() || version.size == 0) return std::nullopt;
  return std::to_string(file.place.layer) + version.blob;
}

void pair_files(std::vector<Change>& changes) {
  std::multimap<std::string, Change*> removed;
  for (Change& change : changes) {
    if (auto key = rename_key(change, ChangeKind::remove)) removed.emplace(*key, &change);
  }
  for (Change& change : changes) {
    const auto key = rename_key(change, ChangeKind::add);
    const auto source = key ? removed.find(*key) : removed.end();
    if (source == removed.end()) continue;
    change.kind = ChangeKind::rename;
    change.files.insert(change.files.begin(), source->second->files.front());
    source->second->files.clear();
    removed.erase(source);
  }
}

/// Returns the pairs of folders between which files have moved one by one.
std::set<std::pair<Place, Place>> folders_of_file_renames(const std::vector<Change>& changes) {
  std::set<std::pair<Place, Place>> folders;
  for (const Change& change : changes) {
    if (change.kind != ChangeKind::rename || change.is_folder_rename()) continue;
    Place from = change.files.front().place;
    Place to = change.place;
    while (!from.path.empty() && sandbox::name_of(from.path) == sandbox::name_of(to.path)) {
      from = parent_of(from);
      to = parent_of(to);
      folders.emplace(from, to);
    }
  }
  return folders;
}

/// Where only part of a folder has moved, accepting all would delete an ignored file and leave its
/// new version in the draft. So the removal waits for that output to land.
void hold_back_moved_ignored_files(const Entries& entries, std::vector<Change>& changes) {
  const auto folders = folders_of_file_renames(changes);
  for (Change& change : changes) {
    if (!is_plain(change, ChangeKind::remove)) continue;
    for (const auto& [from, to] : folders) {
      if (from.layer != change.place.layer || !sandbox::is_within(change.place.path, from.path))
        continue;
      const Place target = moved_place(change.place, from, to);
      if (!is_new_output(entries, target)) continue;
      change.conflict = {"it has moved to " + target.path + ", which git ignores. Land that first",
                         change.files.front().before};
    }
  }
}

struct LikelyRename {
  size_t similarity = 0;
  Change* removal = nullptr;
  Change* addition = nullptr;
};

std::vector<Change*> plain_changes(std::vector<Change>& changes, ChangeKind kind) {
  std::vector<Change*> found;
  for (Change& change : changes) {
    if (is_plain(change, kind)) found.push_back(&change);
  }
  return found;
}

std::vector<LikelyRename> likely_renames(Similarity& similarity, std::vector<Change>& changes) {
  const std::vector<Change*> removals = plain_changes(changes, ChangeKind::remove);
  const std::vector<Change*> additions = plain_changes(changes, ChangeKind::add);
  const bool compares_all = removals.size() * additions.size() <= compared_pairs_limit;
  const auto key_of = [&](const Change* change) {
    return std::pair(change->place.layer,
                     compares_all ? std::string_view() : sandbox::name_of(change->place.path));
  };
  std::map<std::pair<size_t, std::string_view>, std::vector<Change*>> candidates;
  for (Change* addition : additions) {
    candidates[key_of(addition)].push_back(addition);
  }
  std::vector<LikelyRename> likely;
  for (Change* removal : removals) {
    const std::vector<Change*>& targets = candidates[key_of(removal)];
    if (!compares_all && targets.size() > same_files_limit) continue;
    for (Change* addition : targets) {
      const size_t percentage =
          similarity.between(removal->files.front().before, addition->files.front().after);
      if (percentage > 0) likely.push_back({percentage, removal, addition});
    }
  }
  std::ranges::stable_sort(likely, std::greater(), &LikelyRename::similarity);
  return likely;
}

}  // namespace

void pair_edited_renames(Similarity& similarity, std::vector<Change>& changes) {
  similarity.forget_if_large();
  for (const auto& [percentage, removal, addition] : likely_renames(similarity, changes)) {
    // A manifest's output is decided with it, so its removal stays a change of its own.
    if (removal->files.empty() || addition->kind != ChangeKind::add || !removal->needs.empty())
      continue;
    addition->kind = ChangeKind::rename;
    addition->files.insert(addition->files.begin(), removal->files.front());
    addition->by_command = addition->by_command || removal->by_command;
    addition->revision = hash_of(removal->revision + addition->revision);
    removal->files.clear();
  }
  std::erase_if(changes, [](const Change& change) { return change.files.empty(); });
}

void pair_renames(const Entries& entries, std::vector<Change>& changes) {
  const auto is_removal = [](const Change& change) { return is_plain(change, ChangeKind::remove); };
  if (std::ranges::none_of(changes, is_removal)) return;
  FolderPairer(entries, changes).run();
  pair_files(changes);
  std::erase_if(changes, [](const Change& change) { return change.files.empty(); });
  hold_back_moved_ignored_files(entries, changes);
  std::ranges::stable_sort(changes, {}, [](const Change& change) {
    return std::pair<bool, const Place&>(!change.needs_review(), change.place);
  });
}

Place renamed_place(const Change& rename, const Place& old_place) {
  return moved_place(old_place, rename.files.front().place, rename.place);
}

}  // namespace galley::changes
