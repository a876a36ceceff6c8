#pragma once

#include <cstdint>

#include "galley/sandbox/environment.hpp"
#include "secrets/secret.hpp"

/// Decides which values, or which parts of them, are secret.
namespace galley::secrets {

/// An env file exists to hold secrets, so there a long random value is one under any name. The
/// environment is full of harmless ones, such as the ids of sessions.
enum class Source : std::uint8_t { environment, env_file };

using Variables = std::vector<std::pair<std::string, std::string>>;

Secrets secrets_in_variables(const Variables& variables, Source source);
Secrets secrets_in_environment(const sandbox::Environment& environment);

/// Finds the passwords of URLs, and each `name=value` whose name looks secret, as in a connection
/// string or a query. All are called `name`.
Secrets secrets_within(const std::string& name, std::string_view text);

/// Undoes the escapes that JSON, dotenv libraries and shells share between double quotes.
std::string unescaped(std::string_view text);

/// Whether the value has only letters and the signs that join words.
bool is_made_of_words(std::string_view value);

}  // namespace galley::secrets
