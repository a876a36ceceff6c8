#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "changes/tracking/entries.hpp"

namespace galley::changes {

/// The git indexes that the view has lately shown to a guest. Its `git status` writes an index back
/// with new times only, and may do so just after the user's newer one has come into view. That must
/// not count as taking the user's back. Callers hold the workspace's lock.
class ShownIndexes {
 public:
  ShownIndexes(const sandbox::DraftBackend& backend, const Blobs& blobs)
      : backend_(backend), blobs_(blobs) {}

  /// Records the user's present index, which the view may show at any moment.
  void expect(const Place& place, const Version& users);
  /// Records that the view now has `shown`, which is based on the user's `base`.
  void add(const Place& place, const Version& base, const Version& shown);
  /// Returns the base of the index that `written` is a mere rewrite of, if there is one.
  std::optional<Version> base_of(const Place& place, const CachedStat& written) const;
  void add_blobs_to(std::set<std::string>& blobs) const;

 private:
  struct Shown {
    Version base;
    Version version;
    Time replaced = Time::max();
  };

  const sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  /// The newest comes first.
  std::map<Place, std::deque<Shown>> shown_;
};

}  // namespace galley::changes
