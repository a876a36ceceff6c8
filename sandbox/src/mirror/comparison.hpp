#pragma once

#include <set>

#include "mirror/manifest.hpp"
#include "mirror/real_files.hpp"

/// These functions find the paths below a folder that have changed since they were copied, by
/// metadata alone. For a new folder they return only that folder, not its content.
namespace galley::sandbox {

std::set<std::string> changed_real_files(const Manifest& manifest, const RealFiles& real_files,
                                         const std::string& folder);
/// The folder's parents must be unlocked.
std::set<std::string> changed_copies(const Manifest& manifest, const Tree& copy,
                                     const std::string& folder);

}  // namespace galley::sandbox
