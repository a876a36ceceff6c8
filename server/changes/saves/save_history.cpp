#include "changes/saves/save_history.hpp"

#include <algorithm>
#include <ranges>

#include "changes/saves/save_relation.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

constexpr size_t saves_per_path_limit = 32;
/// Watches are the user's to spend too.
constexpr size_t read_watch_limit = 256;

/// Editors empty or remove a file just before they write it.
bool is_half_saved(const sandbox::Stat& stat) {
  return stat.kind == Kind::absent || (stat.kind == Kind::file && stat.size == 0);
}

}  // namespace

void SaveHistory::add(const Difference& difference, SnapshotLog::Cause cause, Time noticed,
                      std::shared_ptr<IndexSnapshot> index) {
  constexpr auto longest_save = std::chrono::milliseconds(500);
  Saves& saves = saves_[difference.place];
  const bool is_landing = cause == SnapshotLog::Cause::landing;
  Save save{difference.before, difference.after, std::move(index), noticed, is_landing};
  if (!saves.empty()) {
    Save& last = saves.back();
    stop_watching(last);
    if (!is_landing && !last.is_landing && is_half_saved(last.after.stat) &&
        noticed - last.noticed < longest_save) {
      last = {last.before, save.after, last.index, noticed};
      return;
    }
  }
  saves.push_back(std::move(save));
  if (saves.size() <= saves_per_path_limit) return;
  // The two oldest become one, so that the oldest version stays.
  saves[1] = {saves[0].before, saves[1].after, saves[0].index, saves[1].noticed};
  saves.erase(saves.begin());
}

void SaveHistory::forget_until(Time time) {
  for (auto& [place, saves] : saves_) {
    if (saves.back().noticed <= time) stop_watching(saves.back());
    std::erase_if(saves, [&](const Save& save) { return save.noticed <= time; });
  }
  std::erase_if(saves_, [](const auto& path) { return path.second.empty(); });
}

void SaveHistory::forget(const Place& place) {
  if (auto saves = saves_.extract(place)) stop_watching(saves.mapped().back());
}

void SaveHistory::watch_reads(const Place& place) {
  const auto saves = saves_.find(place);
  if (saves == saves_.end() || watched_.size() >= read_watch_limit) return;
  Save& save = saves->second.back();
  if (save.watch || save.after.stat.kind != Kind::file) return;
  if (!watcher_) watcher_.emplace();
  const sandbox::Fd folder = backend_.view(place.layer).open_folder(sandbox::parent_of(place.path));
  const auto watch = watcher_->watch_file(folder, std::string(sandbox::name_of(place.path)));
  // Hard links share one watch.
  if (watch && watched_.emplace(*watch, place).second) save.watch = watch;
}

void SaveHistory::note_reads(bool are_commands_own) {
  if (!watcher_) return;
  for (const auto& [watch, is_read] : watcher_->take_events().in_order) {
    const auto found = watched_.find(watch);
    if (found == watched_.end() || (is_read && !are_commands_own)) continue;
    Save& save = saves_.at(found->second).back();
    save.was_read = is_read;
    stop_watching(save);
  }
}

void SaveHistory::stop_watching(Save& save) {
  if (!save.watch || !watcher_) return;
  watcher_->remove(*save.watch);
  watched_.erase(*save.watch);
  save.watch.reset();
}

bool SaveHistory::has_save_after(const Place& place, Time time) const {
  const auto saves = saves_.find(place);
  const auto is_later = [&](const Save& save) { return !save.is_landing && save.noticed > time; };
  return saves != saves_.end() && std::ranges::any_of(saves->second, is_later);
}

Version SaveHistory::version_of(const Place& place, const FileState& state,
                                IndexSnapshot* index) const {
  const sandbox::Stat& stat = state.stat;
  const ReadOnlyTree& real = backend_.real(place.layer);
  if (stat.kind != Kind::file && stat.kind != Kind::symlink)
    return blobs_.capture(real, place.path, stat);
  std::optional<std::string> content = log_.read(state);
  if (!content && real.stat(place.path) == stat) return blobs_.capture(real, place.path, stat);
  const auto repository =
      content || index == nullptr ? std::nullopt : sandbox::repository_around(real.path());
  if (repository) {
    const std::string path = sandbox::join(real.path(), place.path);
    content = index->content_if_unchanged(
        std::string(sandbox::relative_to(path, repository->worktree)), stat);
  }
  if (!content) return {.kind = Kind::unreadable};
  Version version = blobs_.keep(*content, stat.kind == Kind::file ? stat.mode : 0);
  version.kind = stat.kind;
  return version;
}

/// Returns how many of the path's saves lead up to `shown`. The view has none of the later ones.
size_t SaveHistory::count_shown(const Place& place, const Version& shown) const {
  const auto saves = saves_.find(place);
  size_t count = saves != saves_.end() ? saves->second.size() : 0;
  for (; count > 0; --count) {
    const Save& save = saves->second[count - 1];
    if (version_of(place, save.after, save.index.get()) == shown) break;
  }
  return count;
}

FoundBase SaveHistory::find_base(const Place& place, const Version& shown, const Version& written,
                                 Time since) {
  FoundBase base{shown};
  for (size_t count = count_shown(place, shown); count > 0; --count) {
    Save& save = saves_.at(place)[count - 1];
    if (save.noticed <= since) break;
    const Version before = version_of(place, save.before, save.index.get());
    const Version after = version_of(place, save.after, save.index.get());
    if (save.is_landing || (before == after && after.is_known())) continue;
    const SaveRelation relation = relation_to_save(blobs_, before, after, written);
    if (relation == SaveRelation::contains) break;
    // Whatever takes a save back a second time means to, and restoring it again would never end. A
    // read is no proof, since another process may have made it.
    const bool is_deliberate = relation == SaveRelation::lacks
                                   ? save.was_restored
                                   : save.was_read || relation == SaveRelation::edits;
    if (is_deliberate) {
      base.is_doubtful = true;
      break;
    }
    base.version = before;
    save.was_restored = relation == SaveRelation::lacks;
    base.lacks_save = base.lacks_save || save.was_restored;
  }
  return base;
}

bool SaveHistory::lacks_latest_save(const Place& place, const Version& shown,
                                    const Version& written) const {
  for (size_t count = count_shown(place, shown); count > 0; --count) {
    const Save& save = saves_.at(place)[count - 1];
    const Version before = version_of(place, save.before, save.index.get());
    const Version after = version_of(place, save.after, save.index.get());
    if (!save.is_landing && before != after)
      return relation_to_save(blobs_, before, after, written) == SaveRelation::lacks;
  }
  return false;
}

}  // namespace galley::changes
