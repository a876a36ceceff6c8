#pragma once

#include <optional>
#include <string>

#include "changes/git/git_merge.hpp"

/// If the user commits while a command runs, no clock can tell whether the command's git has seen
/// that. Git's logs can, since each line names the commit that a ref was moved from.
namespace galley::changes {

/// Whether the draft has moved a branch, or a detached HEAD, on from the user's `current` version.
bool has_moved_on_from(const GitFile& ref, const std::string& common_folder,
                       const Version& current);

/// Returns the log of the HEAD that belongs to an index, or nothing for any other path.
std::optional<std::string> head_log_beside(const std::string& index);

/// Returns the commit that the user's HEAD has last moved to, if the draft's has moved on from it.
std::optional<std::string> users_commit_in_draft(const GitFile& index);

}  // namespace galley::changes
