#include "changes/saves/user_files.hpp"

#include <algorithm>

#include "changes/git/git_data.hpp"
#include "changes/output/output_names.hpp"
#include "galley/sandbox/file_watches.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using Cause = SnapshotLog::Cause;

/// One look keeps the content of the newest files, within these limits. Git has most of the others.
constexpr size_t kept_files_limit = 2000;
constexpr std::uint64_t kept_bytes_limit = std::uint64_t{16} << 20;
constexpr std::uint64_t kept_file_size_limit = std::uint64_t{1} << 20;
/// A file that is being written through a memory map is among the newest.
constexpr size_t possibly_mapped_files_limit = 100;
constexpr size_t earlier_indexes_limit = 8;
/// Small ignored folders, such as generated code, are followed too. A large one would use up the
/// watches that the user's editor needs.
constexpr size_t ignored_names_limit = 5000;
constexpr std::uint64_t log_size_limit = std::uint64_t{256} << 20;
/// A guest may run for days, so the log is compacted whenever it has grown by this much.
constexpr std::uint64_t log_growth_limit = std::uint64_t{64} << 20;

}  // namespace

UserFiles::UserFiles(const sandbox::DraftBackend& backend, const Blobs& blobs, std::string log_path,
                     IgnoreTest is_ignored)
    : backend_(backend),
      is_ignored_(std::move(is_ignored)),
      log_(std::move(log_path)),
      snapshot_(backend, [this](const Place& folder) { return is_wanted(folder); }),
      history_(backend, blobs, log_),
      indexes_(backend.layers().size()) {
  const Time opened = now();
  log_.replay([&](const SnapshotLog::Record& record) {
    if (record.cause == Cause::settled) history_.forget_until(Time::max());
    if (record.cause == Cause::settled || record.place.layer >= backend.layers().size()) return;
    history_.add({record.place, snapshot_.at(record.place), record.state}, record.cause, opened,
                 {});
    snapshot_.set(record.place, record.state);
  });
  has_writers_ = is_inherited_ = is_started();
  if (is_started()) open_indexes();
}

UserFiles::~UserFiles() {
  if (!has_writers_) log_.remove();
}

bool UserFiles::is_hidden(const Place& place) const {
  return sandbox::is_within_any(sandbox::join(backend_.layers()[place.layer].path, place.path),
                                hidden_);
}

bool UserFiles::is_git_data(const Place& place) const {
  return backend_.layers()[place.layer].is_git_folder || sandbox::dot_git_prefix(place.path);
}

bool UserFiles::is_left_out(const Place& folder) const {
  return is_hidden(folder) || backend_.is_omitted(folder);
}

bool UserFiles::is_wanted(const Place& folder) {
  if (is_left_out(folder)) return false;
  if (is_git_data(folder)) return !is_object_data(folder.path);
  if (is_ignored_(folder, true)) return has_room_for(folder);
  ignored_folders_.erase(folder);
  return true;
}

bool UserFiles::has_room_for(const Place& ignored_folder) {
  if (ignored_folders_.contains(ignored_folder)) return true;
  if (ignored_names_ >= ignored_names_limit || is_cache(ignored_folder.path) ||
      holds_packages(sandbox::parent_of(ignored_folder.path)))
    return false;
  const size_t count = backend_.real(ignored_folder.layer).list(ignored_folder.path).size() + 1;
  if (ignored_names_ + count > ignored_names_limit) return false;
  ignored_names_ += count;
  ignored_folders_.insert(ignored_folder);
  return true;
}

bool UserFiles::start() {
  has_writers_ = true;
  if (is_started()) return false;
  open_indexes();
  std::vector<Difference> everything = snapshot_.look(RealSnapshot::Scope::everything);
  store(everything, Cause::user);
  log_.append({Cause::settled});
  log_.flush();
  compacted_size_ = log_.size();
  return true;
}

void UserFiles::look(RealSnapshot::Scope scope, Time noticed) {
  if (!is_started()) return;
  record(rewritten_in_one_tick(), Cause::user, noticed);
  std::vector<Difference> found = snapshot_.look(scope);
  const auto is_named = [&](std::string_view name) {
    return std::ranges::any_of(
        found, [&](const Difference& each) { return sandbox::name_of(each.place.path) == name; });
  };
  const bool has_new_index = is_named("index");
  const bool has_new_rules = is_named(".gitignore") && scope != RealSnapshot::Scope::everything;
  record(std::move(found), Cause::user, noticed);
  if (has_new_index) open_indexes();
  if (has_new_rules) look(RealSnapshot::Scope::everything, noticed);
  if (log_.size() > compacted_size_ + log_growth_limit) compact_log();
}

void UserFiles::compact_log() {
  std::set<ContentId> wanted;
  const auto want = [&](const Place&, const FileState& state) {
    if (state.content) wanted.insert(*state.content);
  };
  snapshot_.for_each(want);
  history_.for_each_state(want);
  log_.compact(wanted, log_size_limit);
  compacted_size_ = log_.size();
}

void UserFiles::look_at(const Place& place, Time noticed) {
  record(snapshot_.look_at(place), Cause::user, noticed);
}

void UserFiles::note_landed(const Place& place) {
  record(snapshot_.look_at(place), Cause::landing, now());
}

void UserFiles::for_each(const RealSnapshot::Visitor& visit) const {
  if (is_started()) {
    snapshot_.for_each(visit);
    return;
  }
  walk(visit);
}

void UserFiles::for_each_source(const RealSnapshot::Visitor& visit) const {
  walk([&](const Place& place, const FileState& state) {
    if (is_git_data(place) || is_hidden(place)) return;
    const bool is_folder = state.stat.kind == Kind::folder;
    if (!is_ignored_(place, is_folder)) {
      if (!is_folder) visit(place, state);
      return;
    }
    const bool holds_settings = !is_folder && sandbox::name_of(place.path).starts_with(".env");
    if (holds_settings || (is_among_packages(place.path) && !is_left_out(place)))
      visit(place, state);
  });
}

void UserFiles::walk(const RealSnapshot::Visitor& visit) const {
  RealSnapshot once(backend_, [this](const Place& folder) {
    return !is_git_data(folder) && !is_left_out(folder) && !is_ignored_(folder, true);
  });
  once.look_once();
  once.for_each(visit);
}

std::vector<Difference> UserFiles::rewritten_in_one_tick() {
  std::vector<Difference> found;
  for (const Place& place : std::exchange(recent_, {})) {
    const FileState state = snapshot_.at(place);
    if (state.stat.changed + sandbox::clock_tick >= now()) recent_.insert(place);
    const auto content = read(place, state.stat);
    const auto logged = log_.read(state);
    if (content && logged && content != logged) found.push_back({place, state, {state.stat}});
  }
  return found;
}

void UserFiles::record(std::vector<Difference> found, Cause cause, Time noticed) {
  if (found.empty()) return;
  store(found, cause);
  log_.flush();
  has_unsettled_saves_ = true;
  for (const Difference& difference : found) {
    history_.add(difference, cause, noticed, indexes_[difference.place.layer]);
    if (cause == Cause::user)
      differences_.try_emplace(difference.place, difference).first->second.after = difference.after;
  }
}

/// Logs each new state, and gives it the id of its content.
void UserFiles::store(std::vector<Difference>& found, Cause cause) {
  std::vector<Difference*> newest_first;
  newest_first.reserve(found.size());
  for (Difference& difference : found) {
    newest_first.push_back(&difference);
    if (listener_) listener_(difference.place);
  }
  std::ranges::sort(newest_first, std::greater(),
                    [](const Difference* each) { return each->after.stat.modified; });
  if (cause == Cause::user) expose_mapped_writes(newest_first);
  const std::uint64_t full_at = log_.size() + kept_bytes_limit;
  size_t kept = 0;
  for (Difference* difference : newest_first) {
    const auto& [place, before, after] = *difference;
    const bool is_kept =
        kept < kept_files_limit && log_.size() < full_at && deserves_content(*difference);
    const bool is_recent = after.stat.changed + sandbox::clock_tick >= now();
    const auto content = is_kept ? read(place, after.stat) : std::nullopt;
    difference->after.content = log_.append({cause, place, after}, content);
    if (!content) continue;
    ++kept;
    snapshot_.set(place, after);
    if (is_recent) recent_.insert(place);
  }
}

/// A save that left a file's metadata as it was would pass for a part of the base of a command's
/// change, and landing that change would take the save back.
void UserFiles::expose_mapped_writes(const std::vector<Difference*>& newest_first) const {
  size_t count = 0;
  for (const Difference* difference : newest_first) {
    const auto& [place, before, after] = *difference;
    if (!sandbox::may_hide_mapped_writes(after.stat) || !is_source(*difference)) continue;
    if (++count > possibly_mapped_files_limit) return;
    try {
      sandbox::expose_mapped_writes(backend_.real(place.layer).open_file(place.path));
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it has just gone.
    }
  }
}

bool UserFiles::deserves_content(const Difference& difference) const {
  return difference.after.stat.size <= kept_file_size_limit && is_source(difference);
}

/// An ignored file that keeps changing is a log or a database, and would fill the disk.
bool UserFiles::is_source(const Difference& difference) const {
  constexpr std::uint64_t ignored_size_limit = std::uint64_t{16} << 10;
  const auto& [place, before, after] = difference;
  if (is_inherited_ || ignored_folders_.contains(parent_of(place))) return false;
  if (after.stat.kind != Kind::file && after.stat.kind != Kind::symlink) return false;
  if (is_git_data(place) || is_hidden(place)) return false;
  return after.stat.size <= ignored_size_limit || !is_ignored_(place, false);
}

/// Returns nothing unless the path is still the file that `stat` describes.
std::optional<std::string> UserFiles::read(const Place& place, const sandbox::Stat& stat) const {
  const ReadOnlyTree& real = backend_.real(place.layer);
  try {
    std::string content = stat.kind == Kind::symlink ? real.read_link(place.path)
                                                     : real.open_file(place.path).read(stat.size);
    if (content.size() == stat.size && real.stat(place.path) == stat) return content;
    return std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void UserFiles::open_indexes() {
  for (size_t layer = 0; layer < indexes_.size(); ++layer) {
    if (indexes_[layer] && indexes_[layer]->is_current()) continue;
    if (!history_.is_empty()) earlier_indexes_.push_back(indexes_[layer]);
    if (earlier_indexes_.size() > earlier_indexes_limit) earlier_indexes_.pop_front();
    const auto repository = sandbox::repository_around(backend_.layers()[layer].path);
    indexes_[layer] = repository ? std::make_shared<IndexSnapshot>(*repository) : nullptr;
  }
}

void UserFiles::settle(std::optional<Time> oldest_writer) {
  history_.forget_until(oldest_writer.value_or(Time::max()));
  has_writers_ = oldest_writer.has_value();
  if (has_writers_) return;
  earlier_indexes_.clear();
  if (std::exchange(has_unsettled_saves_, false)) log_.append({Cause::settled});
  log_.flush();
  if (!std::exchange(is_inherited_, false) && log_.size() < log_size_limit) return;
  // The next command takes a new snapshot.
  log_.remove();
  snapshot_.clear();
  recent_.clear();
}

}  // namespace galley::changes
