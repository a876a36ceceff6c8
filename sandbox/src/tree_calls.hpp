#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <string>
#include <string_view>

#include "galley/sandbox/tree.hpp"

/// The arguments and results of system calls, which `ReadOnlyTree` and `Tree` both convert.
namespace galley::sandbox {

inline constexpr int read_flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

/// Returns the last component as the `*at` calls want it.
std::string leaf(std::string_view path);
Stat to_stat(const struct stat& info);

}  // namespace galley::sandbox
