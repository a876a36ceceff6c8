#pragma once

#include <set>
#include <string>

#include "changes/draft_storage.hpp"

namespace galley::changes {

/// Returns the remote branches, such as `origin/main`, to which the commits of a landing have been
/// pushed, as far as git's logs tell. An undo leaves those as they are.
std::set<std::string> branches_pushed_to(const DraftStorage& storage, const Steps& landed);

}  // namespace galley::changes
