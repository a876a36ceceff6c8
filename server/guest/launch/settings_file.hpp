#pragma once

#include <set>

#include "config/guest.hpp"
#include "galley/protocol/json.hpp"

/// A guest's files of settings. They are JSON, or TOML if the name says so, and are handled as
/// JSON.
namespace galley::guest {

/// Throws an `Error` that reads on from "since", and quotes nothing of the text.
Json parse_settings(const std::string& name, const std::string& bytes);
std::string format_settings(const std::string& name, const Json& settings);

/// Returns the user's settings for a guest, from all of its files that can be parsed.
Json read_user_settings(const config::GuestFiles& files);

/// Removes credentials, and what `files` drops. Returns the top-level names that lost something.
std::set<std::string> remove_credentials(Json& settings, const config::GuestFiles& files);

/// Makes the changes from `before` to `after` in `settings`, and leaves all else as it is.
void apply_changes(Json& settings, const Json& before, const Json& after);

}  // namespace galley::guest
