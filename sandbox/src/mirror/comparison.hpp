#pragma once

#include <set>

#include "mirror/manifest.hpp"
#include "mirror/originals.hpp"

/// Finds what has changed below a folder since it was copied, by metadata alone. Of a new folder
/// only the top is found.
namespace galley::sandbox {

std::set<std::string> changed_originals(const Manifest& manifest, const Originals& originals,
                                        const std::string& folder);
/// The way to the folder must be open.
std::set<std::string> changed_copies(const Manifest& manifest, const Tree& copy,
                                     const std::string& folder);

}  // namespace galley::sandbox
