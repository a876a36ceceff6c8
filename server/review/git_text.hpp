#pragma once

#include "changes/change.hpp"

/// The words in which every front end describes a change of git's data.
namespace galley::review {

/// The user's note when they drop commits so that the agent makes them again.
inline constexpr const char* redo_commits_note =
    "Redo the commits, from the files as they are now.";

/// Such as "2 commits on main" or "Stash: WIP on main".
std::string git_title(const changes::GitSummary& summary);
/// One line with the subjects of the commits. It is empty if there are none.
std::string git_detail(const changes::GitSummary& summary);
/// The commits with their messages and files, and then all else that would happen.
std::string git_description(const changes::GitSummary& summary);
/// The description, and the patch of what no change to a file shows.
std::string git_description_with_patch(const changes::GitSummary& summary);

inline constexpr const char* unreviewed_patch_heading =
    "Git would also get this, which is not in the draft's files:";

}  // namespace galley::review
