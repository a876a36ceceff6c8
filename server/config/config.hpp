#pragma once

#include "config/types.hpp"

namespace galley::config {

/// Reads the user's file, each root's file, the environment and the overrides. An error names its
/// file, line and key.
Config load(const Sources& sources);

/// Returns the roots, each after the top of its repository if that has a configuration file.
std::vector<std::string> project_folders(const std::vector<std::string>& roots);
std::string project_file_of(const std::string& root);
/// Reads a configuration file. Returns nothing if it does not exist.
std::optional<std::string> read_file(const std::string& path);

/// Adds `item`, a TOML value, to the list `section.name` in `toml`, and keeps all other bytes.
std::string add_to_list(const std::string& toml, std::string_view key, const std::string& item);
std::string to_toml_string(const std::string& text);

}  // namespace galley::config
