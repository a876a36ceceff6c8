#include "changes/saves/save_history.hpp"

#include <algorithm>
#include <ranges>
#include <span>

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
                      std::weak_ptr<IndexSnapshot> index) {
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
      last.was_seen_half_done = true;
      return;
    }
  }
  saves.push_back(std::move(save));
  if (saves.size() <= saves_per_path_limit) return;
  // The two oldest become one, so that the oldest version stays.
  saves[1] = {saves[0].before, saves[1].after, saves[0].index, saves[1].noticed};
  saves.erase(saves.begin());
}

void SaveHistory::for_each_state(const RealSnapshot::Visitor& visit) const {
  for (const auto& [place, saves] : saves_) {
    for (const Save& save : saves) {
      visit(place, save.before);
      visit(place, save.after);
    }
  }
}

void SaveHistory::forget_until(Time time) {
  for (auto& [place, saves] : saves_) {
    if (saves.back().noticed <= time) stop_watching(saves.back());
    std::erase_if(saves, [&](const Save& save) { return save.noticed <= time; });
  }
  std::erase_if(saves_, [](const auto& path) { return path.second.empty(); });
  if (saves_.empty()) watcher_.reset();
}

void SaveHistory::forget(const Place& place) {
  if (auto saves = saves_.extract(place)) stop_watching(saves.mapped().back());
}

void SaveHistory::forget_if(const std::function<bool(const Place&)>& is_settled) {
  for (auto& [place, saves] : saves_) {
    if (is_settled(place)) stop_watching(saves.back());
  }
  std::erase_if(saves_, [&](const auto& path) { return is_settled(path.first); });
}

/// The system numbers watches in the order in which they were made.
void SaveHistory::free_oldest_watch() {
  Save& oldest = saves_.at(watched_.begin()->second).back();
  oldest.has_lost_watch = true;
  stop_watching(oldest);
}

void SaveHistory::note_shown(const Place& place) {
  if (const auto saves = saves_.find(place); saves != saves_.end())
    saves->second.back().was_shown = true;
}

void SaveHistory::watch_reads(const Place& place) {
  const auto saves = saves_.find(place);
  if (saves == saves_.end()) return;
  Save& save = saves->second.back();
  if (save.watch || save.after.stat.kind != Kind::file) return;
  if (watched_.size() >= read_watch_limit) free_oldest_watch();
  if (!watcher_) watcher_.emplace();
  const sandbox::Fd folder = backend_.view(place.layer).open_folder(sandbox::parent_of(place.path));
  const auto watch = watcher_->watch_file(folder, std::string(sandbox::name_of(place.path)));
  // Hard links share one watch.
  if (watch && watched_.emplace(*watch, place).second) save.watch = watch;
}

std::set<Place> SaveHistory::note_reads(const std::function<bool(const Place&)>& is_own_read) {
  std::set<Place> ended;
  if (!watcher_) return ended;
  for (const sandbox::Watcher::Event& event : watcher_->take_events().in_order) {
    const bool is_read = event.is_read;
    const auto found = watched_.find(event.watch);
    if (found == watched_.end() || (is_read && is_own_read && is_own_read(found->second))) continue;
    Save& save = saves_.at(found->second).back();
    save.was_read = is_read;
    if (!is_read) ended.insert(found->second);
    stop_watching(save);
  }
  return ended;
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
                                const Save& save) const {
  const std::shared_ptr<IndexSnapshot> index = save.index.lock();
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
    if (version_of(place, save.after, save) == shown) break;
  }
  return count;
}

/// Returns the position of the oldest save after the version that is most like `written`. A save
/// may take back a part of the one before it, so judging each save alone could stop too early.
size_t SaveHistory::find_closest(const Place& place, size_t end, const Version& written,
                                 Time since) const {
  const Saves& saves = saves_.at(place);
  size_t closest = end;
  size_t least =
      lines_between(blobs_, version_of(place, saves[end - 1].after, saves[end - 1]), written);
  for (size_t first = end; first > 0 && saves[first - 1].noticed > since; --first) {
    const size_t distance = lines_between(
        blobs_, version_of(place, saves[first - 1].before, saves[first - 1]), written);
    if (distance >= least) continue;
    least = distance;
    closest = first - 1;
  }
  return closest;
}

/// Takes the saves from `first` up to `end` as one. Returns nothing if the user changed nothing in
/// them.
std::optional<SaveRelation> SaveHistory::relation_to(const Place& place, size_t first, size_t end,
                                                     const Version& written) const {
  const auto span = std::span(saves_.at(place)).subspan(first, end - first);
  if (std::ranges::all_of(span, &Save::is_landing)) return std::nullopt;
  const Version before = version_of(place, span.front().before, span.front());
  const Version after = version_of(place, span.back().after, span.back());
  if (before == after && after.is_known()) return std::nullopt;
  return relation_to_save(blobs_, before, after, written);
}

/// Returns the newest saves before `end` that `written` does not contain, if there are any.
std::optional<SaveHistory::Missed> SaveHistory::find_missed(const Place& place, size_t end,
                                                            const Version& written,
                                                            Time since) const {
  if (end == 0) return std::nullopt;
  const size_t closest = find_closest(place, end, written, since);
  if (const auto relation = relation_to(place, closest, end, written);
      relation && relation != SaveRelation::contains)
    return Missed{closest, end, *relation};
  for (; end > 0 && saves_.at(place)[end - 1].noticed > since; --end) {
    const auto relation = relation_to(place, end - 1, end, written);
    if (relation == SaveRelation::contains) break;
    if (relation) return Missed{end - 1, end, *relation};
  }
  return std::nullopt;
}

/// A read of the user's last save has shown the earlier ones too. Where nothing can tell, an edit
/// of the saved lines counts as one that has seen them, while their mere absence does not.
bool SaveHistory::has_guest_seen(const Place& place, const Missed& missed,
                                 const Version& written) const {
  for (const Save& save : saves_.at(place) | std::views::reverse) {
    if (save.was_read) return true;
    if (save.is_landing) continue;
    // It takes no read to delete or move a file, or to create one where the user has deleted
    // theirs.
    if (!written.exists() || save.after.stat.kind == Kind::absent) return save.was_shown;
    return save.has_lost_watch && missed.relation != SaveRelation::lacks;
  }
  return false;
}

Version SaveHistory::completed(const Place& place, const Version& version) const {
  const auto saves = saves_.find(place);
  const bool is_half_done = !version.exists() || (version.is_file() && version.size == 0);
  if (!is_half_done || saves == saves_.end()) return version;
  const Save& save = saves->second.back();
  const Version saved = save.was_seen_half_done ? version_of(place, save.after, save) : version;
  return saved.is_known() ? saved : version;
}

FoundBase SaveHistory::find_base(const Place& place, const Version& shown, const Version& written,
                                 Time since, bool is_guest) {
  FoundBase base{shown};
  size_t end = count_shown(place, shown);
  while (const auto missed = find_missed(place, end, written, since)) {
    const Save& oldest = saves_.at(place)[missed->first];
    Save& newest = saves_.at(place)[missed->end - 1];
    const bool lacks = missed->relation == SaveRelation::lacks;
    const bool is_overlap = !lacks && newest.after.stat.kind == Kind::file;
    // An earlier save need not be gone back on just because the change lies beside it.
    if (is_overlap && base.stat) break;
    // Whatever takes a save back a second time means to, and restoring it again would never end.
    const bool seems_deliberate =
        (is_guest && has_guest_seen(place, *missed, written)) ||
        (lacks ? newest.was_restored : newest.was_read || missed->relation == SaveRelation::edits);
    // Another process may have made the read, and the base of an overlap is a guess either way.
    base.is_doubtful = base.is_doubtful || seems_deliberate || is_overlap;
    if (seems_deliberate) break;
    base.version = version_of(place, oldest.before, oldest);
    base.stat = oldest.before.stat;
    newest.was_restored = lacks;
    base.lacks_save = base.lacks_save || lacks;
    end = missed->first;
  }
  // The command may have found no file, in the middle of a save or a checkout, and made its own.
  if (has_save_after(place, since) && is_unrelated(blobs_, base.version, written))
    base.is_doubtful = true;
  return base;
}

bool SaveHistory::lacks_any_save(const Place& place, const Version& shown,
                                 const Version& written) const {
  const auto missed = find_missed(place, count_shown(place, shown), written, Time::min());
  return missed && missed->relation == SaveRelation::lacks;
}

}  // namespace galley::changes
