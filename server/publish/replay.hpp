#pragma once

#include <set>
#include <span>

#include "publish/accepted.hpp"
#include "publish/repository.hpp"

namespace galley::publish {

/// Redoes the accepted edits of one file on the version that a commit has, without what the user
/// did before or between them.
class Replay {
 public:
  Replay(const Repository& git, const changes::Blobs& blobs, std::string path, Entry target)
      : git_(git), blobs_(blobs), path_(std::move(path)), target_(std::move(target)) {}

  /// Returns nothing on a conflict.
  std::optional<Entry> run(std::span<const Edit> edits, bool may_be_committed);
  /// Returns what `git add` would make of a version, through line-ending rules and clean filters.
  Entry entry_for(const changes::Version& version);

 private:
  std::string clean(const changes::Version& version) const;
  std::optional<Entry> one_by_one(std::span<const Edit> edits);
  bool has_users_lines(const Entry& result, std::span<const Edit> edits);
  std::set<std::string> lines_of(const Entry& entry) const;
  std::optional<Entry> as_one(std::span<const Edit> edits);
  std::optional<Entry> merge(const Entry& base, const Entry& ours, const Entry& theirs) const;
  std::optional<std::string> merge_content(const Entry& base, const Entry& ours,
                                           const Entry& theirs) const;

  const Repository& git_;
  const changes::Blobs& blobs_;
  std::string path_;
  Entry target_;
  /// Git's id for each blob of the journal.
  std::map<std::string, std::string> cleaned_;
};

}  // namespace galley::publish
