#pragma once

#include "changes/diff/blobs.hpp"
#include "galley/sandbox/draft_backend.hpp"

/// Writes to the draft's view, as a command would.
namespace galley::changes {

/// Makes a path hold a version, with its missing folders, and in a read-only folder too. A folder
/// that is in the way must be empty.
void put_in_view(const Blobs& blobs, const Tree& view, const std::string& path,
                 const Version& version);

/// Gives files fresh times, in the order that they had, so that the next build redoes them.
void freshen(sandbox::DraftBackend& backend, const std::vector<Place>& places);

}  // namespace galley::changes
