#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace galley::sandbox {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

/// Without the variables that look secret, except those in `pass`.
Environment without_secrets(Environment environment, const std::vector<std::string>& pass);
/// Set up so that no pager, editor or prompt waits for a terminal.
Environment unattended(Environment environment);
/// With the caches of common tools in a folder, for where the user's own are read-only.
Environment with_caches_in(Environment environment, const std::string& folder);
/// With one more setting for git.
Environment with_git_setting(Environment environment, const std::string& key,
                             const std::string& value);
/// Without what names the sockets and folders that a sandbox hides, except those in `pass`.
Environment confined(Environment environment, const std::vector<std::string>& pass);
/// With a proxy on the loopback in place of the user's own.
Environment proxied(Environment environment, unsigned port, bool for_localhost_too);

/// The absolute folders of PATH. Relative ones would run whatever a project ships.
std::vector<std::string> search_path(const Environment& environment);
std::optional<std::string> find_program(const std::string& name, const Environment& environment);

}  // namespace galley::sandbox
