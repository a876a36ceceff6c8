#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace galley::secrets {

/// One way in which programs commonly write a value.
struct Spelling {
  /// The mask's label ends in this.
  std::string_view ending;
  std::string text;
  /// The text is base64 or hex, which programs break into lines at any place.
  bool is_encoded = false;
};

/// The value itself comes first. Several may have the same text.
std::vector<Spelling> spellings_of(const std::string& value);

/// Whether a text ends as a full line of base64 or hex does, so that the next line may continue it.
bool ends_like_encoded_line(std::string_view text);

}  // namespace galley::secrets
