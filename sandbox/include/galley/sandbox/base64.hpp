#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace galley::sandbox {

std::string to_base64(std::string_view bytes);
/// Skips white space, and needs no padding. Returns nothing if the text is not base64.
std::optional<std::string> from_base64(std::string text);

}  // namespace galley::sandbox
