#pragma once

#include <string>
#include <vector>

#include "cli/commands/commands.hpp"
#include "session/session.hpp"

/// Which session a command works in, and on which folders.
namespace galley::cli {

/// The session with this id or, if that is empty, the current folder's latest.
session::SessionRecord find_record(const std::string& id);
/// Returns the options for a command that acts on all the folders of a stored session's draft.
session::Options options_for_stored(const std::string& id, session::Origin origin);
/// The current folder, and then the others as absolute paths.
std::vector<std::string> roots_with(const std::vector<std::string>& more_roots);
/// Returns the options for a new session in the current folder.
session::Options options_for_new(const WorkspaceOptions& workspace);

}  // namespace galley::cli
