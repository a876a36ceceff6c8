#pragma once

#include "changes/decision.hpp"

/// A manifest without its installed packages would break the user's tree, so the two stay together.
namespace galley::changes {

/// Fills in each manifest's `Change::needs`.
void add_needed_output(std::vector<Change>& changes);

/// Adds to each manifest's listing and revision the user's files that its output would delete.
/// Overwritten ones are left out, since every install has some.
void add_needed_removals(std::vector<Change>& changes);

/// Appends a decision for the output that follows a manifest. It lands with the first that is
/// wholly accepted, and is dropped with the last that is wholly rejected.
std::vector<Decision> with_needed_output(std::vector<Decision> decisions,
                                         const std::vector<Change>& waiting);

}  // namespace galley::changes
