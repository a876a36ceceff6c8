#pragma once

#include "model/model.hpp"

namespace galley::model {

/// Throws for an image that some API would reject, since it would fail every later request too.
void check_image(const Image& image);

/// Throws unless the file passes `check_image`.
Image read_image(const std::string& path);

}  // namespace galley::model
