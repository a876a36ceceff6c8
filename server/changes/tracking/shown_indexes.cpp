#include "changes/tracking/shown_indexes.hpp"

#include <algorithm>
#include <chrono>
#include <ranges>

#include "changes/git/git_merge.hpp"

namespace galley::changes {
namespace {

constexpr size_t shown_indexes_limit = 4;
/// Git has the index locked for no longer than this when it only writes new times. A later return
/// to an earlier index is a checkout or a reset.
constexpr auto longest_index_rewrite = std::chrono::seconds(1);

}  // namespace

void ShownIndexes::add(const Place& place, const Version& base, const Version& shown) {
  std::deque<Shown>& all = shown_[place];
  // The guest's own change to an index is deliberate, and so would a change back be.
  if (!all.empty() && all.front().base == base) all.pop_front();
  if (!all.empty()) all.front().replaced = std::min(all.front().replaced, now());
  all.push_front({base, shown});
  if (all.size() > shown_indexes_limit) all.pop_back();
}

std::optional<Version> ShownIndexes::base_of(const Place& place, const CachedStat& written) const {
  const auto all = shown_.find(place);
  if (all == shown_.end()) return std::nullopt;
  const GitFile file{blobs_, place.path, backend_.real(place.layer), backend_.view(place.layer)};
  for (const Shown& shown : all->second) {
    if (written.stat.modified - longest_index_rewrite > shown.replaced) break;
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
