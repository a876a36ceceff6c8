#pragma once

#include "changes/commits/repository_diff.hpp"

namespace galley::changes {

/// Whether a version in git is a file's, whatever the line endings and the repository's hash.
bool has_same_text(const RepositoryCopy& repository, const Blobs& blobs, const StoredFile& stored,
                   const Version& version);

/// Whether a version in git holds any part of an edit that the file `kept` lacks. It goes by the
/// edit's lines, since the version may be from any earlier state of the file.
bool holds_missing_edit(const RepositoryCopy& repository, const Blobs& blobs,
                        const StoredFile& stored, const FileChange& edit, const Version& kept);

}  // namespace galley::changes
