#pragma once

#include <string>

#include "config/types.hpp"

/// The API keys that `galley setup` has saved. Each stands in for the variable that it is named
/// after. They are in the state folder, since many people keep their configuration in a repository.
namespace galley::config {

/// Gives each saved key to its variable, unless that already has a value.
sandbox::Environment with_saved_keys(sandbox::Environment environment,
                                     const sandbox::UserFolders& user);
/// Returns the path of the file, which only the user can read.
std::string save_key(const std::string& variable, const std::string& key,
                     const sandbox::UserFolders& user);

}  // namespace galley::config
