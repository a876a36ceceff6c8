#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace galley::publish {

/// Names the kind of secret that a line seems to hold, as in "a GitHub token". It never returns any
/// of the line. `keys` are the user's own, which may have any format.
std::optional<std::string_view> secret_in(std::string_view line, std::string_view path,
                                          const std::vector<std::string>& keys);

/// Whether a file of this name is there to hold secrets.
bool is_secret_file(std::string_view path);

}  // namespace galley::publish
