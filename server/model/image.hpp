#pragma once

#include "model/model.hpp"

namespace galley::model {

/// Whether a file's first bytes are those of a PNG, JPEG, GIF or WebP.
bool is_image(std::string_view start);

/// Makes an image that every API takes. One that is too large is scaled down, and one that EXIF
/// says is turned is set upright. Any other keeps its bytes. Throws if that is not possible.
Image image_of(std::string_view bytes);
/// Fits an image from a client, and checks its type and encoding too.
Image fit_image(const Image& image);
/// Reads an image from a file, and fits it.
Image read_image(const std::string& path);

}  // namespace galley::model
