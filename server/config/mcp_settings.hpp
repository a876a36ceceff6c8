#pragma once

#include "config/settings.hpp"

/// The settings whose keys hold a name of the user's choosing.
namespace galley::config {

inline constexpr std::string_view mcp_section = "mcp.";
inline constexpr std::string_view categories_section = "categories.";

/// These two work like `Setting::assign`, and take the key without its section.
bool assign_to_server(Config& config, std::string_view key, const Assignment& assignment);
bool assign_category(Config& config, const std::string& name, const Assignment& assignment);

/// Checks what only the whole configuration shows, and reads the servers' variables.
void finish_servers(Config& config, const sandbox::Environment& environment);

}  // namespace galley::config
