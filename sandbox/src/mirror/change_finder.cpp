#include "mirror/change_finder.hpp"

#include <utility>

#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

/// Looking at this many paths takes about 2 ms, needs no watches, and misses no kind of write.
constexpr size_t fewest_paths_to_watch = 2000;

bool is_worth_watching(const Manifest& manifest) {
  size_t paths = 0;
  for (const auto& [folder, names] : manifest.folders()) {
    paths += names.size();
  }
  return paths >= fewest_paths_to_watch;
}

}  // namespace

ChangeFinder::ChangeFinder(Manifest& manifest, const RealFiles& real_files, const Tree& copy)
    : manifest_(manifest),
      real_files_(real_files),
      copy_(copy),
      real_side_(MirrorSide::of_real_files(real_files)),
      copy_side_(MirrorSide::of_copy(copy)) {
  manifest.set_listener([this](std::string_view folder) {
    if (watched_real_) watched_real_->make_due(folder);
    if (watched_copy_) watched_copy_->make_due(folder);
    if (real_file_watches_) relisted_.emplace(FileWatches::rank_of(folder), folder);
  });
}

void ChangeFinder::heed_silent_saves() {
  if (!real_file_watches_ || !watched_real_) return;
  for (const auto& [rank, folder] : std::exchange(relisted_, {})) {
    const Manifest::Listing* listing = manifest_.listing(folder);
    if (listing == nullptr) continue;
    for (const auto& [name, stamps] : *listing) {
      const Place place{0, join(folder, name)};
      if (real_file_watches_->can_add(place))
        real_file_watches_->add(place, real_files_.stat(place.path));
    }
  }
  for (const Place& place : real_file_watches_->take_saved()) {
    watched_real_->make_due(parent_of(place.path));
  }
}

std::set<std::string> ChangeFinder::changed_real_files(const std::string& folder) {
  heed_silent_saves();
  if (watched_real_) return watched_real_->compare_below(folder).changed;
  return compare_below(manifest_, folder, real_side_).changed;
}

void ChangeFinder::heed_unheard_writes() {
  if (expects_unheard_writes_) watched_copy_.reset();
  if (has_unheard_write_.exchange(false) && watched_copy_) watched_copy_->make_all_due();
}

std::set<std::string> ChangeFinder::changed_copies(const std::string& folder) {
  heed_unheard_writes();
  Comparison comparison = watched_copy_ ? watched_copy_->compare_below(folder)
                                        : compare_below(manifest_, folder, copy_side_);
  return with_locked_folders(std::move(comparison), manifest_, copy_);
}

std::optional<std::set<std::string>> ChangeFinder::take_touched(
    const std::vector<std::string>& tops) {
  heed_unheard_writes();
  if (!watched_copy_) return std::nullopt;
  for (const std::string& top : tops) {
    watched_copy_->update(top);
  }
  return watched_copy_->take_touched();
}

void ChangeFinder::watch_if_large() {
  if (watched_real_ || !is_worth_watching(manifest_)) return;
  watched_real_.emplace(manifest_, real_side_, WatchedSide::HardLinks::poll);
  // A new link changes the file's ctime, so the file counts as modified from then on.
  watched_copy_.emplace(manifest_, copy_side_, WatchedSide::HardLinks::ignore);
  real_file_watches_.emplace(
      [this](size_t /*layer*/) -> const ReadOnlyTree& { return real_files_.tree(); },
      FileWatches::Maps::heard);
  for (const auto& [folder, listing] : manifest_.folders()) {
    relisted_.emplace(FileWatches::rank_of(folder), folder);
  }
}

void ChangeFinder::stop_watching() {
  real_file_watches_.reset();
  watched_real_.reset();
  watched_copy_.reset();
}

void ChangeFinder::distrust_events() {
  if (watched_real_) watched_real_->make_all_due();
  note_unheard_write();
}

void ChangeFinder::note_outdated(const std::string& path) {
  if (watched_real_) watched_real_->make_due(parent_of(path));
}

void ChangeFinder::note_held(const std::string& path) {
  if (watched_copy_) watched_copy_->make_due(parent_of(path));
}

}  // namespace galley::sandbox
