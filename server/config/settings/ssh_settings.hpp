#pragma once

#include "config/settings.hpp"

namespace galley::config {

inline constexpr std::string_view ssh_section = "ssh.";

/// Works like `Setting::assign`, and takes the key without its section.
bool assign_to_ssh_server(Config& config, std::string_view key, const Assignment& assignment);
/// Throws for a server without a host.
void check_ssh_servers(const Config& config);

}  // namespace galley::config
