#include "secrets/typed_secrets.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "secrets/files.hpp"
#include "secrets/shapes.hpp"

namespace galley::secrets {

bool seems_to_hold_secret(const std::string& message, const KnownSecrets& known) {
  const auto has_shape = [](std::string_view line) {
    return secret_in(without_ending(line), "", {}).has_value();
  };
  return known.mask(message) != message || !secrets_in_diff(message).empty() ||
         std::ranges::any_of(split_lines(message), has_shape);
}

}  // namespace galley::secrets
