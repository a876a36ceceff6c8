#pragma once

#include "model/model.hpp"

namespace galley::model {

/// Throws for an image that some API would reject, since it would fail every later request too.
void check_image(const Image& image);

/// Whether a file's first bytes are those of a PNG, JPEG, GIF or WebP.
bool is_image(std::string_view start);
/// Throws unless the bytes pass `check_image`.
Image image_of(std::string_view bytes);

/// Throws unless the file passes `check_image`.
Image read_image(const std::string& path);

}  // namespace galley::model
