#pragma once

#include <set>
#include <string>
#include <string_view>

namespace galley::sandbox {

/// Returns a path as it is, and as shells, Make, Ninja, URLs and ASCII-only JSON escape it.
std::set<std::string> spellings_of(std::string_view path);
/// Returns a path as some JSON writers and `sed` scripts have it, with `\/` for each slash.
std::string with_escaped_slashes(std::string_view path);

}  // namespace galley::sandbox
