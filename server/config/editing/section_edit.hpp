#pragma once

#include <string>
#include <utility>
#include <vector>

namespace galley::config {

/// A TOML table whose values are all strings.
struct TextSection {
  /// This is a dotted path of bare keys, such as `models.quick`.
  std::string name;
  std::vector<std::pair<std::string, std::string>> values;
};

/// Adds a section at the end of `toml`, unless it is there already. The lines of another section of
/// that name become comments, and all other bytes are kept.
std::string with_section(const std::string& toml, const TextSection& section);

}  // namespace galley::config
