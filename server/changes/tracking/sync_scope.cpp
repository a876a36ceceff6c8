#include "changes/tracking/sync_scope.hpp"

#include <algorithm>
#include <utility>

#include "changes/git/git_data.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

constexpr size_t sampled_entries_limit = 20;

/// Each of these decides which paths around it are ignored.
bool is_rule_file(const Place& place) {
  return sandbox::name_of(place.path) == ".gitignore";
}

bool is_repository_or_rule_file(const Place& place) {
  return sandbox::name_of(place.path) == ".git" || is_rule_file(place);
}

}  // namespace

void SyncScope::take_all() {
  if (uses_reports_) backend_.take_touched();
  added_ = {};
  is_wide_ = !uses_reports_ || !user_files_.is_started();
}

std::optional<sandbox::Touched> SyncScope::take_reported(const Saves& saves,
                                                         const EntryIndex& index) {
  uses_reports_ = uses_reports_ || user_files_.is_started();
  if (is_wide_ || !user_files_.is_started()) {
    take_all();
    return std::nullopt;
  }
  sandbox::Touched added = std::exchange(added_, {});
  std::optional<sandbox::Touched> touched = backend_.take_touched();
  if (!touched || !add_saves(saves, *touched)) return std::nullopt;
  touched->trees.merge(added.trees);
  // A save under another name, such as of an editor's backup, can end a conflict.
  if (!saves.empty()) touched->paths.insert(index.conflicts.begin(), index.conflicts.end());
  add_unreported(index, *touched);
  add_silent_saves(index, *touched);
  const auto affects_others = [](const Place& tree) {
    return tree.path.empty() || is_repository_or_rule_file(tree);
  };
  if (std::ranges::any_of(touched->trees, affects_others) ||
      std::ranges::any_of(touched->paths, is_rule_file))
    return std::nullopt;
  return touched;
}

/// Returns false if the user has changed git's data, which says what is tracked and what ignored.
bool SyncScope::add_saves(const Saves& saves, sandbox::Touched& touched) const {
  for (const auto& [place, difference] : saves) {
    if (user_files_.is_git_data(place) || is_in_git_data(backend_, place)) return false;
    touched.trees.insert(place);
  }
  return true;
}

void SyncScope::add_unreported(const EntryIndex& index, sandbox::Touched& touched) const {
  for (const Place& place : index.unreported) {
    const auto entry = entries_.find(place);
    if (entry == entries_.end()) continue;
    const CachedStat& real = entry->second.real;
    if (!real.is_reliable || backend_.real(place.layer).stat(place.path) != real.stat)
      touched.trees.insert(place);
  }
}

/// A folder hears nothing of a save through a memory map that stays open, or through a hard link
/// that is new and lies elsewhere.
void SyncScope::add_silent_saves(const EntryIndex& index, sandbox::Touched& touched) {
  add_sample(touched);
  if (entries_.size() <= sampled_entries_limit) return file_watches_.reset();
  if (!file_watches_) {
    file_watches_.emplace([this](size_t layer) -> const auto& { return backend_.real(layer); },
                          sandbox::FileWatches::Maps::heard);
  }
  if (std::exchange(watched_generation_, index.generation) != index.generation) {
    for (const auto& [place, entry] : entries_) {
      if (entry.role == Role::ordinary) file_watches_->add(place, entry.real.stat);
    }
  }
  for (const Place& place : file_watches_->take_saved()) {
    if (entries_.contains(place)) touched.paths.insert(place);
  }
}

/// Checks the next few entries. A usual draft has no more than these, and so needs no watches.
void SyncScope::add_sample(sandbox::Touched& touched) {
  auto next = entries_.upper_bound(last_sampled_);
  for (size_t left = std::min(sampled_entries_limit, entries_.size()); left > 0; --left, ++next) {
    if (next == entries_.end()) next = entries_.begin();
    const auto& [place, entry] = *next;
    if (left == 1) last_sampled_ = place;
    if (entry.real.stat.kind == Kind::file &&
        backend_.real(place.layer).stat(place.path) != entry.real.stat)
      touched.paths.insert(place);
  }
}

}  // namespace galley::changes
