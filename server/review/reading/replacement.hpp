#pragma once

#include <compare>
#include <optional>
#include <string>

#include "changes/diff/hunks.hpp"

namespace galley::review {

/// Some words of a line, and those that take their place. Either side can be empty.
struct Replacement {
  std::string from;
  std::string to;
  /// One side is a whole line without its ending, and the other is empty.
  bool is_line = false;

  /// Such as `Replace "a" with "b"`.
  std::string title() const;
  auto operator<=>(const Replacement&) const = default;
};

/// Returns the replacement that is a hunk's whole difference, however often the hunk makes it.
std::optional<Replacement> replacement_in(const changes::Hunk& hunk);

}  // namespace galley::review
