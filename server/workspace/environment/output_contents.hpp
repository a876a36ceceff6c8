#pragma once

#include <string>
#include <vector>

#include "galley/sandbox/tree.hpp"
#include "secrets/masker.hpp"

/// Looks into a set-up's output, for what it follows from and for reasons not to save it.
namespace galley::workspace {

/// Returns the manifests of the packages in `output`. They lie beside it, above it, and up to two
/// folders below, as those of a workspace's members do.
std::vector<std::string> manifests_of_output(const sandbox::ReadOnlyTree& view,
                                             const std::string& output);

/// Whether installing a manifest's packages also reads the project's other files, as a
/// `postinstall` script does.
bool installs_from_sources(const sandbox::ReadOnlyTree& view, const std::string& manifest);

/// Whether the path is the record that Python's installers leave for `pip install .`, which copies
/// the project's sources.
bool records_copy_of_sources(const sandbox::ReadOnlyTree& view, const std::string& path);

/// Whether a path's name, content or link has one of the masker's secrets.
bool reveals_secret(const sandbox::ReadOnlyTree& view, const std::string& path,
                    const secrets::Masker& masker);

}  // namespace galley::workspace
