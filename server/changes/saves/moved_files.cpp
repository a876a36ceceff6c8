#include "changes/saves/moved_files.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/diff/hunks.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

template <typename Map, typename Key>
auto values_at(const Map& map, const Key& key) {
  const auto [first, last] = map.equal_range(key);
  return std::ranges::subrange(first, last) | std::views::values;
}

}  // namespace

MovedFiles::MovedFiles(const sandbox::DraftBackend& backend, const Blobs& blobs,
                       const UserFiles& user_files, Time since)
    : backend_(backend), blobs_(blobs), since_(since - sandbox::clock_tick) {
  user_files.for_each([&](const Place& place, const FileState& state) {
    // Editors move a file to a name with a tilde for the moment that they take to save it.
    if (state.stat.kind != Kind::file || place.path.ends_with('~')) return;
    const Candidate& candidate =
        by_inode_.emplace(state.stat.inode, Candidate{place, state.stat})->second;
    by_size_.emplace(state.stat.size, &candidate);
    by_name_.emplace(sandbox::name_of(candidate.place.path), &candidate);
  });
}

std::optional<Place> MovedFiles::find(const MissingFile& missing) const {
  std::set<Place> matches;
  for (const Candidate& candidate : values_at(by_inode_, missing.stat.inode)) {
    // A new file may have been given the inode of a deleted one.
    const bool is_same_file =
        candidate.stat.modified == missing.stat.modified || resembles(candidate, missing.version);
    if (is_same_file && has_arrived(candidate, missing.place)) matches.insert(candidate.place);
  }
  const auto add_similar = [&](const auto& candidates) {
    if (!matches.empty()) return;
    for (const Candidate* candidate : candidates) {
      if (has_arrived(*candidate, missing.place) && resembles(*candidate, missing.version))
        matches.insert(candidate->place);
    }
  };
  add_similar(values_at(by_name_, sandbox::name_of(missing.place.path)));
  add_similar(values_at(by_size_, missing.version.size));
  return matches.size() == 1 ? std::optional(*matches.begin()) : std::nullopt;
}

/// Moving a folder changes none of the times below it, so the folders that the paths do not share
/// count too.
bool MovedFiles::has_arrived(const Candidate& candidate, const Place& old_place) const {
  if (candidate.place.layer != old_place.layer) return false;
  if (candidate.stat.changed > since_) return true;
  const ReadOnlyTree& real = backend_.real(old_place.layer);
  if (real.stat(parent_of(old_place).path).kind == Kind::folder) return false;
  for (Place folder = parent_of(candidate.place); !sandbox::is_within(old_place.path, folder.path);
       folder = parent_of(folder)) {
    if (real.stat(folder.path).changed > since_) return true;
  }
  return false;
}

/// Whether the candidate is the same text, or has kept most of its lines.
bool MovedFiles::resembles(const Candidate& candidate, const Version& version) const {
  if (version.size == 0 || candidate.stat.size > 2 * version.size + 1024) return false;
  const Version other = blobs_.capture(backend_.real(candidate.place.layer), candidate.place.path);
  if (other.blob == version.blob) return true;
  if (!other.is_file() || !blobs_.is_text(other) || !blobs_.is_text(version)) return false;
  const std::string text = blobs_.read(version);
  const LineCounts counts = count_lines(diff_lines(text, blobs_.read(other), 0));
  return 3 * std::max(counts.added, counts.removed) <= split_lines(text).size();
}

}  // namespace galley::changes
