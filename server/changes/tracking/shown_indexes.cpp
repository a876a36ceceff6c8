#include "changes/tracking/shown_indexes.hpp"

#include <algorithm>
#include <chrono>
#include <ranges>

#include "changes/git/git_merge.hpp"

namespace galley::changes {
namespace {

constexpr size_t shown_indexes_limit = 8;
/// Git has the index locked for no longer than this when it only writes new times. A later return
/// to an earlier index is a checkout or a reset.
constexpr auto longest_index_rewrite = std::chrono::seconds(1);

}  // namespace

void ShownIndexes::expect(const Place& place, const Version& users) {
  std::deque<Shown>& all = shown_[place];
  if (const auto known = std::ranges::find(all, users, &Shown::base); known != all.end()) {
    known->replaced = Time::max();
    return;
  }
  all.push_front({users, users});
  if (all.size() > shown_indexes_limit) all.pop_back();
}

void ShownIndexes::add(const Place& place, const Version& base, const Version& shown) {
  std::deque<Shown>& all = shown_[place];
  // The guest's own change to an index is deliberate, and so would a change back be.
  std::erase_if(all, [&](const Shown& each) { return each.base == base; });
  for (Shown& earlier : all) {
    earlier.replaced = std::min(earlier.replaced, now());
  }
  all.push_front({base, shown});
  if (all.size() > shown_indexes_limit) all.pop_back();
}

std::optional<Version> ShownIndexes::base_of(const Place& place, const CachedStat& written) const {
  const auto all = shown_.find(place);
  if (all == shown_.end()) return std::nullopt;
  const GitFile file{blobs_, place.path, backend_.real(place.layer), backend_.view(place.layer)};
  for (const Shown& shown : all->second) {
    if (written.stat.modified - longest_index_rewrite > shown.replaced) continue;
    if (same_git_data(file, shown.version, written.version)) return shown.base;
  }
  return std::nullopt;
}

void ShownIndexes::add_blobs_to(std::set<std::string>& blobs) const {
  for (const Shown& shown : shown_ | std::views::values | std::views::join) {
    blobs.insert({shown.base.blob, shown.version.blob});
  }
}

}  // namespace galley::changes
