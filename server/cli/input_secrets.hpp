#pragma once

#include "cli/piped_input.hpp"
#include "secrets/known_secrets.hpp"

namespace galley::cli {

/// Adds the input's secrets to the `known` ones, which the session masks. Returns the text without
/// the lines that would still seem to hold one, and says on standard error how many those are.
std::string guard_secrets(const PipedInput& input, secrets::KnownSecrets& known);

}  // namespace galley::cli
