#pragma once

#include <compare>
#include <optional>
#include <string>

#include "changes/diff/hunks.hpp"

namespace galley::review {

/// Some words of a line, and those that take their place.
struct Replacement {
  std::string from;
  std::string to;

  auto operator<=>(const Replacement&) const = default;
};

/// Returns the replacement that is a hunk's whole difference, however often the hunk makes it.
std::optional<Replacement> replacement_in(const changes::Hunk& hunk);

}  // namespace galley::review
