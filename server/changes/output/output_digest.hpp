#pragma once

#include <string>
#include <vector>

#include "changes/change.hpp"
#include "galley/sandbox/draft_backend.hpp"

/// Tells whether ignored output has changed, by the metadata of its files. Caches do not count.
namespace galley::changes {

/// Covers the user's own files in these folders, the least deep first, up to a limit for each.
std::string digest_of_packages(const sandbox::DraftBackend& backend,
                               const std::vector<Place>& folders);

/// Covers all that landing a change of the kind `output` would write or remove.
std::string digest_of_output(sandbox::DraftBackend& backend, const Change& change);

}  // namespace galley::changes
