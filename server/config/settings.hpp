#pragma once

#include "config/settings/assignment.hpp"

namespace galley::config {

/// Throws for an unknown key, naming the nearest known one.
const Setting& find_setting(std::string_view key);

/// The keys in these sections hold a name of the user's choosing.
inline constexpr std::string_view profiles_section = "models.";
inline constexpr std::string_view mcp_section = "mcp.";
inline constexpr std::string_view categories_section = "categories.";
inline constexpr std::string_view environments_section = "environments.";
inline constexpr std::string_view hooks_section = "hooks.";
inline constexpr std::string_view checks_section = "checks.";
inline constexpr std::string_view guests_section = "agents.";
inline constexpr std::string_view lsp_section = "lsp.";

/// These work like `Setting::assign`, and take the key without its section.
bool assign_to_server(Config& config, std::string_view key, const Assignment& assignment);
bool assign_to_guest(Config& config, std::string_view key, const Assignment& assignment);
bool assign_to_lsp(Config& config, std::string_view key, const Assignment& assignment);
bool assign_category(Config& config, const std::string& name, const Assignment& assignment);
bool assign_to_environment(Config& config, std::string_view key, const Assignment& assignment);
bool assign_to_hook(Config& config, std::string_view key, const Assignment& assignment);
bool assign_to_check(Config& config, std::string_view key, const Assignment& assignment);

/// Throws for a check without a command, and drops those that are turned off.
void finish_checks(Config& config);
/// Records the variables that environments take secrets from, so that no command inherits them.
void finish_environments(Config& config, const sandbox::Environment& variables);
/// Throws for a hook whose keys are missing or do not fit together.
void check_hooks(const Config& config);
/// Throws for a language server that lacks a command or extensions.
void check_language_servers(const Config& config);
/// Throws for an agent whose settings do not fit together, and records its key as a secret.
void finish_guests(Config& config, const sandbox::Environment& environment);
/// Checks what only the whole configuration shows, and reads the servers' variables.
void finish_servers(Config& config, const sandbox::Environment& environment);

}  // namespace galley::config
