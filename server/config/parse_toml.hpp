#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>

namespace galley::config {

/// The one way to parse TOML. Throws `toml::parse_error` for bad syntax, and for text so deep or
/// so large that the parser would exhaust the stack or take minutes. `path` names it in errors.
toml::table parse_toml(std::string_view text, const std::string& path = "");

}  // namespace galley::config
