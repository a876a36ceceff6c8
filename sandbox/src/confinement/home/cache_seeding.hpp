#pragma once

#include "confinement/host_view.hpp"

namespace galley::sandbox {

/// Returns those of the user's caches whose downloads a project in the roots may need.
std::vector<std::string> caches_to_seed(const ToolFolders& tools,
                                        const std::vector<std::string>& roots);

/// Gives a private cache what the user has downloaded, where no overlay can. Archives are linked,
/// and the small files that a tool rewrites in place are copied.
void seed_cache(const PrivateHome& home, const std::string& cache);

}  // namespace galley::sandbox
