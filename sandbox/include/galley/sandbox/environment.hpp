#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace galley::sandbox {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

/// Removes the variables that look secret, except those in `pass`.
Environment without_secrets(Environment environment, const std::vector<std::string>& pass);
/// Adds variables so that no pager, editor or prompt waits for a terminal.
Environment unattended(Environment environment);
/// Adds a git configuration value, through `GIT_CONFIG_COUNT`.
Environment with_git_setting(Environment environment, const std::string& key,
                             const std::string& value);
/// Removes the variables that name sockets and folders which a sandbox hides, except for `pass`.
Environment confined(Environment environment, const std::vector<std::string>& pass);
/// Replaces the user's proxy variables with Galley's proxy on the loopback. A `login` has the form
/// `user:password`.
Environment proxied(Environment environment, unsigned port, bool for_localhost_too,
                    const std::string& login = "");

/// Returns the absolute folders of PATH. Relative ones would run whatever a project ships.
std::vector<std::string> search_path(const Environment& environment);
std::optional<std::string> find_program(const std::string& name, const Environment& environment);

}  // namespace galley::sandbox
