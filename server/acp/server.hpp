#pragma once

#include <optional>
#include <string>

namespace galley::acp {

/// Serves ACP on standard input and output until the input ends, and then stops every turn. New
/// sessions start with `model`, if that is set.
void serve_stdio(const std::optional<std::string>& model);

}  // namespace galley::acp
