#pragma once

#include <string>

#include "secrets/known_secrets.hpp"

namespace galley::secrets {

/// Whether a message that the user has typed must stay out of a history of prompts.
bool seems_to_hold_secret(const std::string& message, const KnownSecrets& known);

}  // namespace galley::secrets
