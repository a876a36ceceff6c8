#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "galley/sandbox/environment.hpp"

/// Pure functions that find credentials within a setting's text.
namespace galley::sandbox {

struct CleanedText {
  std::string text;
  std::vector<std::string> secrets;
  /// A URL of each of these hosts had a credential.
  std::set<std::string> hosts;
  /// A credential was to come from each of these variables, and commands lack it.
  std::set<std::string> variables;
};

/// Removes passwords and tokens in URLs, `password=...`, `Bearer ...`, private keys and the tokens
/// of well-known services. A reference to a variable of `environment` stays.
CleanedText remove_credentials(std::string_view text, const Environment& environment);

/// Returns the host of each URL in a text that has no credentials, with its port.
std::vector<std::string> hosts_of_urls(std::string_view text);

/// Returns `X` if the whole text is `$X`, `${X}`, `${env.X}` or `${X:-}`, and otherwise "".
std::string referenced_variable(std::string_view text);

}  // namespace galley::sandbox
