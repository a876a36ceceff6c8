#pragma once

#include <string_view>

namespace galley::model {

/// Returns the EXIF orientation of a JPEG, PNG or WebP, from 1 to 8. It is 1, which means upright,
/// if the file has none or a damaged one.
int orientation_of(std::string_view file);

}  // namespace galley::model
