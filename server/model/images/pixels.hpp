#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Decodes, scales and encodes images, through giflib, libpng, libjpeg-turbo and libwebp.
namespace galley::model {

struct PixelSize {
  int width = 0;
  int height = 0;
};

/// Rows from the top, with four bytes to a pixel: red, green, blue and alpha.
struct Pixels {
  PixelSize size;
  std::vector<std::uint8_t> bytes;
};

/// Every pixel is transparent.
Pixels blank_pixels(PixelSize size);

/// Reads only the header. Returns nothing unless it is a sound one of a PNG, JPEG, GIF or WebP.
std::optional<PixelSize> pixel_size_of(std::string_view file);
/// Returns the image with no side above `longest_side`, or nothing if it is damaged or an animated
/// WebP. Of a GIF it is the first frame, which is all that the services show to a model.
/// The caller must have found its size acceptable, since decoding takes memory in proportion.
std::optional<Pixels> decode_scaled(std::string_view file, int longest_side);
/// Turns and mirrors the image as an EXIF orientation from 1 to 8 says.
Pixels upright(const Pixels& pixels, int orientation);

std::string encode_png(const Pixels& pixels);
/// What is transparent becomes white.
std::string encode_jpeg(Pixels pixels, int quality);

}  // namespace galley::model
