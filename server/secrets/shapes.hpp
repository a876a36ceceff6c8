#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace galley::secrets {

/// Names the kind of secret that a line seems to hold, as in "a GitHub token". It never returns any
/// of the line. `keys` are the user's own, which may have any format.
std::optional<std::string_view> secret_in(std::string_view line, std::string_view path,
                                          const std::vector<std::string>& keys);

/// Whether the text holds a key, unless that is so short that it must be a placeholder.
bool holds_key(std::string_view text, std::string_view key);

/// Names and phrases seldom go from letters to digits and back more than once.
bool looks_random(std::string_view value);

}  // namespace galley::secrets
