#pragma once

#include "changes/diff/blobs.hpp"
#include "changes/saves/user_files.hpp"

namespace galley::changes {

/// One of the user's files that is no longer at its path.
struct MissingFile {
  Place place;
  Version version;
  /// Its metadata when it was last seen, which is absent if that was in another process.
  sandbox::Stat stat;
};

/// Finds where the user has moved files: by their inode, or else, as git does, by their content.
class MovedFiles {
 public:
  /// Lists the user's files. Only those that have come to their path after `since` are candidates
  /// by their content, since an old copy of a file is not that file.
  MovedFiles(const sandbox::DraftBackend& backend, const Blobs& blobs, const UserFiles& user_files,
             Time since);

  /// Returns nothing unless one file is the only match.
  std::optional<Place> find(const MissingFile& missing) const;

 private:
  struct Candidate {
    Place place;
    sandbox::Stat stat;
  };

  bool has_arrived(const Candidate& candidate, const Place& old_place) const;
  bool resembles(const Candidate& candidate, const Version& version) const;

  const sandbox::DraftBackend& backend_;
  const Blobs& blobs_;
  Time since_;
  std::multimap<std::uint64_t, Candidate> by_inode_;
  std::multimap<std::uint64_t, const Candidate*> by_size_;
  std::multimap<std::string_view, const Candidate*> by_name_;
};

}  // namespace galley::changes
