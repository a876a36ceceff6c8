#pragma once

#include "changes/decision.hpp"
#include "changes/reversal/reverser.hpp"
#include "galley/sandbox/jail.hpp"

/// The words in which every front end says what a decision, an undo, a redo or a restore did.
namespace galley::review {

/// One line on what landed and what was dropped.
std::string tally_of(const std::vector<changes::Outcome>& outcomes,
                     const sandbox::PathNames& paths);
/// The tally, and a line for each change that could not land.
std::string summary_of(const std::vector<changes::Outcome>& outcomes,
                       const sandbox::PathNames& paths);
std::string summary_of(const changes::Undone& undone, const sandbox::PathNames& paths);
std::string summary_of(const changes::Redone& redone, const sandbox::PathNames& paths);
std::string summary_of(const changes::Restored& restored, const sandbox::PathNames& paths);

}  // namespace galley::review
