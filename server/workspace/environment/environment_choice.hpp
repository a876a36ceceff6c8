#pragma once

#include <string>

#include "config/config.hpp"

/// The store holds the user's choice of environment with the draft, since all sessions that share a
/// draft share its sandbox too. Any thread may call these.
namespace galley::workspace {

/// Returns the name that the user has picked, or an empty one if they have not.
std::string picked_environment(const std::string& draft_id);
/// Does not check the name.
void store_environment(const std::string& draft_id, const std::string& name);
/// Throws, listing the choices, for a name that is neither configured nor `none`.
void pick_environment(const config::Config& config, const std::string& draft_id,
                      const std::string& name);

/// Returns the picked name, or else `default` if that is configured, or else `none`.
std::string environment_name(const config::Config& config, const std::string& draft_id);
/// Returns an empty environment for `none`. Throws, listing the choices, for an unknown name.
config::Environment environment_named(const config::Config& config, const std::string& name);

}  // namespace galley::workspace
