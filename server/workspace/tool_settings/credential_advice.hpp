#pragma once

#include "galley/sandbox/tool_settings.hpp"

namespace galley::workspace {

/// If a failed command's output says that a server wanted credentials which one of `files` has,
/// tells the model how to ask for that file. Returns "" otherwise. The command could already read
/// the real files in `opened`. Galley's proxy answers 403 too, so do not call this after a refusal.
std::string credential_advice(std::string_view output,
                              std::span<const sandbox::CredentialFile> files,
                              const std::vector<std::string>& opened);

}  // namespace galley::workspace
