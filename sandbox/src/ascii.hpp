#pragma once

#include <string>
#include <string_view>

namespace galley::sandbox {

/// Changes only ASCII letters, whatever the locale.
inline std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

}  // namespace galley::sandbox
