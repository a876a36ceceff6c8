#pragma once

#include <string>

#include "galley/sandbox/fd.hpp"

/// Unlike `flock`, these locks can be tested without being taken.
namespace galley {

/// Creates the file if need be. The lock lasts as long as the result, which is invalid if another
/// holds it.
sandbox::Fd try_lock_file(const std::string& path);
bool is_file_locked(const std::string& path);

}  // namespace galley
