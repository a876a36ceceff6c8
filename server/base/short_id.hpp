#pragma once

#include <string>

namespace galley {

/// Abbreviates the ID of a git object, as git does in a small repository.
inline std::string short_id(const std::string& id) {
  return id.substr(0, 7);
}

}  // namespace galley
