#pragma once

#include <optional>
#include <string>

namespace galley::cli {

struct AttachedText {
  std::string text;
  /// For the user, such as "12 lines".
  std::string summary;
};

/// Makes bytes in any encoding fit for a model: UTF-8, with the middle left out if it is longer
/// than `limit`. Unset if they are not text.
std::optional<AttachedText> attached_text(std::string bytes, size_t limit);

}  // namespace galley::cli
