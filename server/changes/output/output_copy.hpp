#pragma once

#include <functional>
#include <string>
#include <vector>

#include "changes/tracking/tracker.hpp"

/// Copies what a draft's ignored output has over the user's own, to another draft or to a folder.
namespace galley::changes {

/// Returns the output's own path and then, parents first, those below it that may differ from the
/// user's. Deleted paths are among them.
std::vector<std::string> changed_paths_of_output(Tracker& tracker,
                                                 const sandbox::DraftBackend& backend,
                                                 const Place& output);

/// Makes those paths of `target` what they are in `source`. It calls `before` for each of them.
void copy_output(const ReadOnlyTree& source, const Tree& target,
                 const std::vector<std::string>& paths,
                 const std::function<void(const std::string&)>& before);

}  // namespace galley::changes
