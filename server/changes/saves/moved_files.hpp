#pragma once

#include "changes/saves/user_files.hpp"

namespace galley::changes {

/// One of the user's files that is no longer at its path.
struct MissingFile {
  Place place;
  FileIdentity identity;
};

/// Returns where the user has moved each file, for those that are still in the same layer. It goes
/// by the inode alone, since a file with a similar name or text may be quite another one.
std::map<Place, Place> find_moved_files(const sandbox::DraftBackend& backend,
                                        const UserFiles& user_files,
                                        const std::vector<MissingFile>& missing);

/// Editors move a file to this name for the moment that they take to save it.
std::string backup_name(const std::string& path);

}  // namespace galley::changes
