#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// What a command's text says about the secrets that its output may hold.
namespace galley::secrets {

enum class Mention : std::uint8_t {
  none,
  /// The command names the variable, perhaps only to pass it to a program.
  used,
  /// The command names the variable after a word such as `echo` or `print`.
  printed,
};

Mention mention_of(std::string_view variable, std::string_view command);

/// Returns the absolute paths at which the env files and credential files that a command names may
/// be, if it starts in `folder`.
std::vector<std::string> secret_files_named_in(std::string_view command, const std::string& folder);

}  // namespace galley::secrets
