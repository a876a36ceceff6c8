#pragma once

#include "model/images/pixels.hpp"

/// Reads the first frame of a GIF, through giflib. Both return nothing for a damaged file.
namespace galley::model {

std::optional<PixelSize> gif_size_of(std::string_view file);
/// What the frame leaves uncovered is transparent.
std::optional<Pixels> decode_gif(std::string_view file);

}  // namespace galley::model
