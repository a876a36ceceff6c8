#pragma once

#include <fmt/core.h>

#include <functional>
#include <iterator>
#include <string>

namespace galley {

/// Names the first `limit` items and counts the rest, as in "a, b, and 3 more".
template <typename Items, typename NameOf = std::identity>
std::string list_first(const Items& items, size_t limit, const NameOf& name_of = {}) {
  std::string text;
  size_t count = 0;
  for (const auto& item : items) {
    if (count > 0) text += ", ";
    if (count == limit) return text + fmt::format("and {} more", std::size(items) - limit);
    text += name_of(item);
    ++count;
  }
  return text;
}

}  // namespace galley
