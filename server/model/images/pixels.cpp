#include "model/images/pixels.hpp"

#include <png.h>
#include <turbojpeg.h>
#include <webp/decode.h>
#include <webp/encode.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <utility>

#include "galley/sandbox/error.hpp"
#include "model/images/gif.hpp"

namespace galley::model {
namespace {

constexpr int channels = 4;

using JpegHandle = std::unique_ptr<void, int (*)(tjhandle)>;
using PngReader = std::unique_ptr<png_image, void (*)(png_image*)>;

const std::uint8_t* bytes_of(std::string_view file) {
  return reinterpret_cast<const std::uint8_t*>(file.data());
}

std::optional<PixelSize> begin_png(png_image& image, std::string_view file) {
  image.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_memory(&image, file.data(), file.size()) == 0) return std::nullopt;
  return PixelSize{static_cast<int>(image.width), static_cast<int>(image.height)};
}

std::optional<PixelSize> begin_jpeg(const JpegHandle& decoder, std::string_view file) {
  PixelSize size;
  int subsampling = 0;
  int colours = 0;
  tjDecompressHeader3(decoder.get(), bytes_of(file), file.size(), &size.width, &size.height,
                      &subsampling, &colours);
  return size.width > 0 && size.height > 0 ? std::optional(size) : std::nullopt;
}

std::optional<Pixels> decode_png(std::string_view file) {
  png_image image{};
  const PngReader reader(&image, png_image_free);
  const auto size = begin_png(image, file);
  if (!size) return std::nullopt;
  Pixels pixels = blank_pixels(*size);
  image.format = PNG_FORMAT_RGBA;
  // Without this, sixteen bits to a channel would be taken for linear light.
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  if (png_image_finish_read(&image, nullptr, pixels.bytes.data(), 0, nullptr) == 0)
    return std::nullopt;
  return pixels;
}

/// The decoder can halve a photograph a few times at no cost, which saves most of the memory.
std::optional<Pixels> decode_jpeg(std::string_view file, int longest_side) {
  const JpegHandle decoder(tjInitDecompress(), tjDestroy);
  auto size = begin_jpeg(decoder, file);
  if (!size) return std::nullopt;
  for (int times = 0; times < 3 && std::max(size->width, size->height) / 2 >= longest_side;
       ++times) {
    size = {(size->width + 1) / 2, (size->height + 1) / 2};
  }
  Pixels pixels = blank_pixels(*size);
  if (tjDecompress2(decoder.get(), bytes_of(file), file.size(), pixels.bytes.data(), size->width, 0,
                    size->height, TJPF_RGBA, TJFLAG_LIMITSCANS) != 0)
    return std::nullopt;
  return pixels;
}

std::optional<Pixels> decode_webp(std::string_view file) {
  const auto size = pixel_size_of(file);
  if (!size) return std::nullopt;
  Pixels pixels = blank_pixels(*size);
  if (WebPDecodeRGBAInto(bytes_of(file), file.size(), pixels.bytes.data(), pixels.bytes.size(),
                         size->width * channels) == nullptr)
    return std::nullopt;
  return pixels;
}

/// libwebp's scaler averages over areas and respects alpha, which keeps small print readable.
Pixels scaled_down(Pixels pixels, int longest_side) {
  const std::int64_t longest = std::max(pixels.size.width, pixels.size.height);
  if (longest <= longest_side) return pixels;
  const auto scale = [&](std::int64_t side) {
    return static_cast<int>(std::max<std::int64_t>(side * longest_side / longest, 1));
  };
  Pixels scaled = blank_pixels({scale(pixels.size.width), scale(pixels.size.height)});
  WebPPicture picture;
  if (WebPPictureInit(&picture) == 0) throw Error("libwebp has another version than expected.");
  const std::unique_ptr<WebPPicture, void (*)(WebPPicture*)> owner(&picture, WebPPictureFree);
  // On a little-endian machine, alpha is where libwebp expects it. The colours' order is no matter.
  static_assert(std::endian::native == std::endian::little);
  picture.use_argb = 1;
  picture.width = picture.argb_stride = pixels.size.width;
  picture.height = pixels.size.height;
  picture.argb = reinterpret_cast<std::uint32_t*>(pixels.bytes.data());
  if (WebPPictureRescale(&picture, scaled.size.width, scaled.size.height) == 0)
    throw Error("The image could not be scaled down.");
  std::memcpy(scaled.bytes.data(), picture.argb, scaled.bytes.size());
  return scaled;
}

}  // namespace

Pixels blank_pixels(PixelSize size) {
  const size_t count = static_cast<size_t>(size.width) * static_cast<size_t>(size.height);
  return {size, std::vector<std::uint8_t>(count * channels)};
}

std::optional<PixelSize> pixel_size_of(std::string_view file) {
  if (file.starts_with("\xFF\xD8")) return begin_jpeg({tjInitDecompress(), tjDestroy}, file);
  if (file.starts_with("GIF")) return gif_size_of(file);
  if (PixelSize size; WebPGetInfo(bytes_of(file), file.size(), &size.width, &size.height) != 0)
    return size;
  png_image image{};
  const PngReader reader(&image, png_image_free);
  return begin_png(image, file);
}

std::optional<Pixels> decode_scaled(std::string_view file, int longest_side) {
  std::optional<Pixels> pixels;
  if (file.starts_with("\xFF\xD8")) pixels = decode_jpeg(file, longest_side);
  if (file.starts_with("\x89PNG")) pixels = decode_png(file);
  if (file.starts_with("GIF")) pixels = decode_gif(file);
  if (file.starts_with("RIFF")) pixels = decode_webp(file);
  if (!pixels) return std::nullopt;
  return scaled_down(*std::move(pixels), longest_side);
}

Pixels upright(const Pixels& pixels, int orientation) {
  const auto [width, height] = pixels.size;
  const bool swaps_axes = orientation >= 5;
  const bool mirrors_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirrors_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Pixels turned = blank_pixels(swaps_axes ? PixelSize{height, width} : pixels.size);
  const std::uint8_t* source = pixels.bytes.data();
  for (int row = 0; row < height; ++row) {
    for (int column = 0; column < width; ++column, source += channels) {
      const std::ptrdiff_t x = mirrors_x ? width - 1 - column : column;
      const std::ptrdiff_t y = mirrors_y ? height - 1 - row : row;
      const std::ptrdiff_t target = swaps_axes ? x * height + y : y * width + x;
      std::memcpy(turned.bytes.data() + target * channels, source, channels);
    }
  }
  return turned;
}

std::string encode_png(const Pixels& pixels) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(pixels.size.width),
                  .height = static_cast<png_uint_32>(pixels.size.height),
                  .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&image, file.data(), &size, 0, pixels.bytes.data(), 0, nullptr) ==
      0)
    throw Error("The image could not be encoded as a PNG.");
  file.resize(size);
  return file;
}

std::string encode_jpeg(Pixels pixels, int quality) {
  for (size_t at = 0; at < pixels.bytes.size(); at += channels) {
    std::uint8_t* pixel = &pixels.bytes[at];
    for (int colour = 0; colour < 3 && pixel[3] != 255; ++colour) {
      pixel[colour] = static_cast<std::uint8_t>(255 - (255 - pixel[colour]) * pixel[3] / 255);
    }
  }
  const JpegHandle encoder(tjInitCompress(), tjDestroy);
  unsigned char* file = nullptr;
  unsigned long size = 0;
  const int status =
      tjCompress2(encoder.get(), pixels.bytes.data(), pixels.size.width, 0, pixels.size.height,
                  TJPF_RGBA, &file, &size, TJSAMP_420, quality, 0);
  const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owner(file, tjFree);
  if (status != 0) throw Error("The image could not be encoded as a JPEG.");
  return {file, file + size};
}

}  // namespace galley::model
