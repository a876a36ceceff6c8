#pragma once

#include "changes/commits/repository_diff.hpp"

/// A command cannot reach the user's key, so its commits are signed as they land.
namespace galley::changes {

bool signs_commits(const sandbox::GitLayout& repository);

/// Returns a change's files with the user's own new commits signed, and the refs moved to those.
/// A commit that a remote already has stays as it is. This runs the user's signing program, which
/// may ask them for a passphrase, and throws if that fails.
std::vector<FileChange> with_signed_commits(const sandbox::DraftBackend& backend,
                                            const Blobs& blobs, const Change& change,
                                            const RepositoryDiff& diff,
                                            const std::string& scratch_folder);

}  // namespace galley::changes
