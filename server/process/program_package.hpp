#pragma once

#include <string>
#include <vector>

namespace galley::process {

/// Adds a file with the package that it belongs to, but never a folder that may hold anything else.
void add_with_package(std::vector<std::string>& readable, const std::string& path);

}  // namespace galley::process
