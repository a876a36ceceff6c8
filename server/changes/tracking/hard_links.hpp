#pragma once

#include "changes/tracking/discovery.hpp"

/// Both back ends split a hard link when one of its names is written. The tracker joins them again
/// by giving each name of the file the same change.
namespace galley::changes {

/// Returns the other names of the user's file that have the same change as `place`.
std::vector<Place> linked_places(const Entries& entries, const Place& place);

/// Whether the entry edits a file of the user's that has several names.
bool edits_linked_file(const Entry& entry);

/// Returns the places that should get the proposed version of an edited one, each with that place.
/// `edited` maps the places that the agent has just written to what they proposed before.
std::map<Place, Place> outdated_links(const Entries& entries,
                                      const std::map<Place, Version>& edited,
                                      const UserFiles& user_files);

}  // namespace galley::changes
