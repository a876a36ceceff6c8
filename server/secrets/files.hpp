#pragma once

#include <string_view>

#include "secrets/secret.hpp"

/// Reads the files that exist to hold secrets: env files, and tools' credential files.
namespace galley::secrets {

/// No such file is larger.
inline constexpr size_t secret_file_limit = size_t{1} << 20;

/// Judges by the path alone. A template, such as `.env.example`, holds none.
bool holds_secrets(std::string_view path);
/// These folders are large, and the env files in them are other people's fixtures.
bool is_folder_of_packages(std::string_view name);

/// `text` may be UTF-16. Finds nothing unless the path `holds_secrets`.
Secrets secrets_in_file(std::string_view path, std::string_view text);

/// Finds the secrets in the lines that a unified diff shows of such files, old ones included.
Secrets secrets_in_diff(std::string_view text);

}  // namespace galley::secrets
