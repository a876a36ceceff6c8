#pragma once

#include "config/types.hpp"

namespace galley::config {

/// Looks for files that were meant as the configuration at `path`, such as `Config.toml` or
/// `config.toml.txt`. Throws if there is one in its place, or a broken link, since Galley would
/// otherwise run without its deny rules. Returns a warning for each that lies beside the real file.
std::vector<std::string> check_for_misnamed(const std::string& path);

/// Returns a warning for each file that lies where other tools keep their settings, such as
/// `.galley.toml`. Such a file may be another program's, so it does not stop Galley.
std::vector<std::string> check_for_misplaced(const Sources& sources);

}  // namespace galley::config
