#pragma once

#include <string>
#include <string_view>

namespace galley::sandbox {

/// Returns 16 hex digits for naming a stored file. Unlike the standard library's hash, FNV-1a is
/// the same in every build.
std::string stable_digest(std::string_view text);

}  // namespace galley::sandbox
